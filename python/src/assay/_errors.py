"""The verdicts that are no pass."""

from collections.abc import Sequence
from pathlib import Path


class Fault(AssertionError):
    """What was tested is wrong. The text is the whole report.

    Attributes:
        kind: such as `wrong-result` or `out-of-bounds`.
        M, K, N: the shrunk shape; None under `simulate`, which knows of no product.
        choice: the autotuner's choice that failed, if there is an autotuner.
        patterns: what the fault was seen to depend on.
        case: the file that `fuzz(..., replay=)` takes.
    """

    __module__ = "assay"

    def __init__(
        self,
        text: str,
        kind: str = "",
        *,
        shape: tuple[int, int, int] | None = None,
        choice: str | None = None,
        patterns: Sequence[str] = (),
        case: Path | None = None,
    ) -> None:
        super().__init__(text)
        self.kind = kind
        sizes: Sequence[int | None] = shape or [None] * 3
        self.M, self.K, self.N = sizes
        self.choice = choice
        self.patterns = list(patterns)
        self.case = case


class NotChecked(Exception):
    """Neither a pass nor a fault. The text says what would settle it."""

    __module__ = "assay"


class Unsupported(Exception):
    """For the function under test to raise when it refuses a call. That is no fault."""

    __module__ = "assay"
