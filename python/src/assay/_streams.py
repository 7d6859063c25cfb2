"""Stand-ins for the streams and events of `torch.cuda`."""

import contextlib
from collections.abc import Iterator
from typing import Any

import torch

from assay import _order, _wording
from assay._errors import NotChecked
from assay._order import Clock, Timeline
from assay._simulation import current

DEVICE = torch.device("cuda", 0)

NO_TIMING = "the simulator cannot time kernels from Python"

_REUSE = "whether PyTorch frees a tensor that another stream still uses (record_stream)"


class Event:
    def __init__(self, *_: Any, **__: Any) -> None:
        self.clock: Clock = {}

    def record(self, stream: "Stream | None" = None) -> None:
        self.clock = dict((stream or current_stream()).timeline.clock)

    def wait(self, stream: "Stream | None" = None) -> None:
        (stream or current_stream()).wait_event(self)

    def synchronize(self) -> None:
        current().order.wait(self.clock)

    def query(self) -> bool:
        self.synchronize()
        return True

    def elapsed_time(self, end: "Event") -> float:
        raise NotChecked(NO_TIMING)


class Stream(torch.Stream):
    """`Tensor.record_stream` takes only PyTorch's own type."""

    device = DEVICE

    def __new__(cls, *_: Any, **__: Any) -> Any:
        return super().__new__(cls, device="cpu")

    def __init__(self, *_: Any, timeline: Timeline | None = None, **__: Any) -> None:
        self.timeline = timeline or Timeline(f"the stream made at {_wording.caller()}")
        self._entered: list[contextlib.AbstractContextManager[None]] = []

    @property
    def cuda_stream(self) -> int:
        return 0 if self.timeline is _order.DEFAULT else id(self.timeline)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Stream) and other.timeline is self.timeline

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(self.timeline)

    def __enter__(self) -> "Stream":
        self._entered.append(use(self))
        self._entered[-1].__enter__()
        return self

    def __exit__(self, *_: Any) -> None:
        self._entered.pop().__exit__(None, None, None)

    def record_event(self, event: Event | None = None) -> Event:
        event = event or Event()
        event.record(self)
        return event

    def wait_event(self, event: Event) -> None:
        current().order.join(self.timeline, event.clock)

    def wait_stream(self, stream: "Stream") -> None:
        self.wait_event(stream.record_event())

    def synchronize(self) -> None:
        self.record_event().synchronize()

    def query(self) -> bool:
        return self.record_event().query()


def current_stream(device: Any = None) -> Stream:
    return Stream(timeline=current().order.current)


def set_stream(stream: Stream | None) -> None:
    if stream is not None:
        current().order.switch(stream.timeline)
        if stream.timeline is not _order.DEFAULT:
            current().note(_REUSE)


@contextlib.contextmanager
def use(stream: Stream | None) -> Iterator[None]:
    outer = current().order.current
    set_stream(stream)
    try:
        yield
    finally:
        current().order.switch(outer)


PRETENDED = {
    "Stream": Stream,
    "Event": Event,
    "stream": use,
    "set_stream": set_stream,
    "current_stream": current_stream,
    "default_stream": lambda device=None: Stream(timeline=_order.DEFAULT),
    "synchronize": lambda device=None: current().order.wait_for_all(),
}
