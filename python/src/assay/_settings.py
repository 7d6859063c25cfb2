"""What pytest's options and its current test mean for the rest of the package."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Settings:
    device: str = "h100"
    seconds: float | None = None
    seed: int | None = None
    replay: Path | None = None
    test: list[str] | None = None
    """The words of a command that runs the current test."""
    passes: list[str] = field(default_factory=list)
    """What the current test's calls of `fuzz` have reported."""


settings = Settings()
