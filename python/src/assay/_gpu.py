"""The simulated GPU, as host code may ask about it."""

import functools
from dataclasses import dataclass

from assay._server import server


@dataclass(frozen=True)
class Gpu:
    name: str
    capability: int
    multiprocessors: int
    shared_bytes: int


@functools.cache
def describe(device: str) -> Gpu:
    return Gpu(**server().ask({"op": "device", "device": device}))
