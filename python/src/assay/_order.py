"""What orders the work of streams. All of it runs at once, so clocks stand in for time."""

import contextlib
import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field

Clock = dict["Timeline", int]
"""A set of work: for each timeline, its pieces up to some tick."""

_ticks = itertools.count(1)


@dataclass(eq=False)
class Timeline:
    """A stream. PyTorch's do not take turns with the default one."""

    name: str
    clock: Clock = field(default_factory=dict)
    """All that its next work follows."""


DEFAULT = Timeline("the default stream")


class Order:
    def __init__(self) -> None:
        self.current = DEFAULT
        self.several = False
        """Whether another stream than the default one is in use."""
        self._since = 0
        self._awaited: Clock = {}
        self.wait_for_all()

    @contextlib.contextmanager
    def apart(self) -> Iterator[None]:
        """For a stretch that follows all earlier work, and that all later work follows."""
        outer = self.current, self.several
        self.several = self.current is not DEFAULT
        self.wait_for_all()
        try:
            yield
        finally:
            self.current, self.several = outer
            self.wait_for_all()

    def switch(self, timeline: Timeline) -> None:
        self.current = timeline
        self.several |= timeline is not DEFAULT

    def issue(self) -> int:
        """The tick of the current stream's next work."""
        self.current.clock[self.current] = tick = next(_ticks)
        return tick

    def follows(self, timeline: Timeline, tick: int) -> bool:
        """Whether the current stream's next work comes after that piece."""
        known = self.current.clock.get(timeline, 0), self._awaited.get(timeline, 0), self._since
        return tick <= max(known)

    def is_long_over(self, tick: int) -> bool:
        """Whether the host has waited for the whole device since."""
        return tick <= self._since

    def join(self, timeline: Timeline, clock: Clock) -> None:
        timeline.clock = self._joined(timeline.clock, clock)
        self.several |= timeline is not DEFAULT

    def wait(self, clock: Clock) -> None:
        """The host waits, so all that it issues later comes after."""
        self._awaited = self._joined(self._awaited, clock)

    def wait_for_all(self) -> None:
        self._since, self._awaited = next(_ticks), {}

    def _joined(self, one: Clock, other: Clock) -> Clock:
        ticks = {each: max(one.get(each, 0), other.get(each, 0)) for each in one | other}
        return {each: tick for each, tick in ticks.items() if tick > self._since}
