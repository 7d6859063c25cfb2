"""Which choice each autotuner makes, in a series of runs that together try them all."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

_TUNING = (
    "on the call that tunes, which launches this and other choices on the same tensors;"
    " does it need reset_to_zero or restore_value?"
)
_CACHED = (
    "that choice is pruned or refused here, but an earlier call with the same key may have"
    " cached it; add what that depends on to key. A replay lacks that call"
)


@dataclass
class Winners:
    """The choices that an autotuner's cache may hold for one key."""

    kept: dict[str, Any] = field(default_factory=dict)
    """Those that some call's pruning has left."""
    launched: set[str] = field(default_factory=set)


@dataclass
class Round:
    """One run of the code under test."""

    number: int = 0
    tunes: bool = False
    """Whether this is a first call, on which an autotuner also launches its kernel to time it."""
    wanted: dict[str, str] = field(default_factory=dict)
    """Choices to make again, by kernel."""
    made: dict[str, str] = field(default_factory=dict)
    offered: set[tuple[str, str]] = field(default_factory=set)
    """The kernels and choices that autotuners had to choose from."""
    tried: set[tuple[str, str]] = field(default_factory=set)
    most: int = 1
    """The most choices that any autotuner had."""
    could_tune: bool = False
    """Whether any had several before pruning. Triton times even the only one that is left."""
    tuned: set[object] = field(default_factory=set)
    """The autotuners and keys that have had their first call."""
    cached: bool = False
    """Whether a choice was made that only an earlier call's tuning could have left."""

    def order(self, kernel: str, choices: list[str]) -> list[int]:
        """The choice to make, and then those to fall back on if it does not fit the GPU."""
        self.most, self.could_tune = max(self.most, len(choices)), True
        self.offered.update((kernel, choice) for choice in choices)
        wanted = self.wanted.get(kernel)
        first = choices.index(wanted) if wanted in choices else self.number
        return [(first + i) % len(choices) for i in range(len(choices))]

    def again(self) -> "Round":
        return Round(self.number, self.tunes, self.made or self.wanted)

    @property
    def choice(self) -> str | None:
        return "; ".join(self.made.values()) or None

    def describe(self) -> list[str]:
        lines = [f"autotuner's choice for {kernel}: {made}" for kernel, made in self.made.items()]
        return lines + [_CACHED] * self.cached + [_TUNING] * bool(self.tunes and lines)


def rounds() -> Iterator[Round]:
    """Each must have run before the next is asked for, since only that shows the autotuners."""
    number, most, could_tune = 0, 1, False
    while number < most:
        current = Round(number)
        yield current
        number, most = number + 1, max(most, current.most)
        could_tune |= current.could_tune
    if could_tune:
        yield from (Round(number, tunes=True) for number in range(most))
