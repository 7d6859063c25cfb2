"""The simulated GPU, as host code may ask about it."""

import functools
from dataclasses import dataclass

from assay._server import server

# No check depends on these, so every GPU has an H100's.
L2_BYTES = 50 << 20
CLOCK_KHZ = 1_980_000
MEMORY_CLOCK_KHZ = 2_619_000
MEMORY_BUS_BITS = 5120


@dataclass(frozen=True)
class Gpu:
    name: str
    capability: int
    multiprocessors: int
    shared_bytes: int

    @property
    def threads_per_multiprocessor(self) -> int:
        return 1536 if self.capability % 10 else 2048

    @property
    def memory_bytes(self) -> int:
        return (24 if self.capability % 10 else 80) << 30


@functools.cache
def describe(device: str) -> Gpu:
    return Gpu(**server().ask({"op": "device", "device": device}))
