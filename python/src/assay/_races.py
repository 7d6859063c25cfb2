"""Finds work in two streams that uses the same bytes, with nothing to order it."""

import enum
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided

from assay import _wording
from assay._errors import Fault
from assay._order import Timeline
from assay._simulation import current
from assay._unwritten import Mask

_HISTORY = "_assay_history"
"""It is kept on each storage, and so ends with it."""

_MOST_REMEMBERED = 4096
"""For each storage and stream."""


class Way(enum.Enum):
    """Under the simulator's names."""

    READ = "read"
    WEAK_WRITE = "written"
    STRONG_WRITE = "updated"

    def conflicts_with(self, other: "Way") -> bool:
        return self is not other or self is Way.WEAK_WRITE


class Elements(NamedTuple):
    """The bytes of a storage that a tensor shows."""

    start: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    size: int

    def mask(self, count: int) -> Mask:
        steps = [step * self.size for step in self.strides]
        last = sum((extent - 1) * step for extent, step in zip(self.shape, steps, strict=True))
        mask = np.zeros(max(count, self.start + last + self.size), bool)  # It may have shrunk.
        as_strided(mask[self.start :], (*self.shape, self.size), (*steps, 1))[...] = True
        return mask[:count]


class Spans(NamedTuple):
    """The bytes of a storage that the simulator saw a launch use."""

    start: int
    bounds: bytes
    """Where each span begins and ends, from `start`."""

    def mask(self, count: int) -> Mask:
        bounds = np.minimum(np.frombuffer(self.bounds, np.int64) + self.start, count)
        lengths = np.diff(bounds, prepend=0, append=count)
        return np.repeat(np.arange(len(lengths)) % 2 == 1, lengths)


class Use(NamedTuple):
    way: Way
    part: Elements | Spans
    whole: bool = True
    """False if only some of those bytes are used, and it is not known which."""

    def meets(self, other: "Use", count: int) -> bool:
        if not self.way.conflicts_with(other.way) or not (self.whole or other.whole):
            return False
        mine, theirs = self.part.mask(count), other.part.mask(count)
        common = mine & theirs
        sure = all(
            use.whole or np.array_equal(common, mask)
            for use, mask in ((self, mine), (other, theirs))
        )
        return sure and bool(common.any())


class Access(NamedTuple):
    tensor: Any
    use: Use
    name: str | None = None


@dataclass(frozen=True)
class _Work:
    name: str
    timeline: Timeline
    tick: int
    place: tuple[str, int] | None


def of_elements(tensor: Any, way: Way, whole: bool = True, name: str | None = None) -> Access:
    size = tensor.element_size()
    elements = Elements(tensor.storage_offset() * size, tuple(tensor.shape), tensor.stride(), size)
    return Access(tensor, Use(way, elements, whole), name)


def has_history(tensor: Any) -> bool:
    return hasattr(tensor.untyped_storage(), _HISTORY)


def issue(name: str, accesses: Iterable[Access], placed: bool = True) -> None:
    """Adds work to the current stream, and raises its first race."""
    __tracebackhide__ = True
    order = current().order
    work = _Work(name, order.current, order.issue(), _wording.calling_line() if placed else None)
    for access in accesses:
        if not access.tensor.numel():
            continue
        storage = access.tensor.untyped_storage()
        history: dict[Timeline, dict[Use, _Work]] = vars(storage).setdefault(_HISTORY, {})
        for timeline, uses in list(history.items()):
            if order.is_long_over(next(reversed(uses.values())).tick):
                del history[timeline]
            for use, earlier in reversed(uses.items()):
                if order.follows(timeline, earlier.tick):
                    break
                if use.meets(access.use, storage.nbytes()):
                    with current().recording_problems():
                        raise _fault(use, earlier, access, work)
        own = history.setdefault(work.timeline, {})
        own.pop(access.use, None)
        own[access.use] = work
        if len(own) > _MOST_REMEMBERED:
            del own[next(iter(own))]


def _fault(use: Use, earlier: _Work, access: Access, later: _Work) -> Fault:
    what = f"'{access.name}'" if access.name else f"a tensor of shape {list(access.tensor.shape)}"
    lines = [f"global-race: {what} is used in two streams, with nothing to order them"]
    for way, work in ((use.way, earlier), (access.use.way, later)):
        where = f", at {_wording.place(*work.place)}" if work.place else ""
        lines.append(f"{way.value} by {work.name} in {work.timeline.name}{where}")
    lines.append("the later stream needs a wait_stream or a wait_event")
    return Fault("\n  ".join(lines), "global-race")
