"""A stretch of Python in which Triton's launches go to the simulator."""

import contextlib
import importlib.util
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from types import CodeType
from unittest import mock

from assay import _gpu
from assay._choices import Round, Winners
from assay._errors import Fault, NotChecked
from assay._order import Order
from assay._settings import settings

_OLDEST_TRITON = (3, 4)

STEPS = 1 << 31
"""The warp instructions that a launch may take by default, which are some minutes' work."""


@dataclass
class Observed:
    """What the code under test has done."""

    asked_for_gpu: bool = False
    deviceless: set[str] = field(default_factory=set)
    """The arguments of kernels that were allocated with no device."""
    addresses: set[int] = field(default_factory=set)
    suspect: list[str] = field(default_factory=list)
    """The first store of an undefined value, which is a fault only if the result is wrong."""


class Simulation:
    """What has run so far.

    Attributes:
        kernels: how often each kernel was launched.
        not_checked: what the checks left out, a line each.
    """

    def __init__(self, device: str | None, steps: int | None, attempt: Round | None) -> None:
        self._outer = _open[-1] if _open else None
        outer = self._outer
        self.device: str = device or (outer.device if outer else settings.device)
        self.steps: int = steps or (outer.steps if outer else STEPS)
        self.round: Round | None = attempt or (outer.round if outer else None)
        self.winners: dict[object, Winners] = outer.winners if outer else {}
        """For each autotuner and key."""
        self.order: Order = outer.order if outer else Order()
        self.kernels: Counter[str] = Counter()
        self.not_checked: list[str] = []
        self.work = 0
        self.discards = False
        self.observed = Observed()
        self.problems: list[Exception] = []
        self.undo = contextlib.ExitStack()
        """What is done when it ends."""

    @property
    def gpu(self) -> _gpu.Gpu:
        return _gpu.describe(self.device)

    def count(self, kernel: str, work: int) -> None:
        self.kernels[kernel] += 1
        self.work += work
        if self._outer:
            self._outer.count(kernel, work)

    def note(self, gap: str) -> None:
        if gap not in self.not_checked:
            self.not_checked.append(gap)
        if self._outer:
            self._outer.note(gap)

    @contextlib.contextmanager
    def trying(self, attempt: Round, discard: bool) -> Iterator[Round]:
        """Makes an autotuner's choice; with `discard`, launches leave memory as it is."""
        self.round, self.discards = attempt, discard
        try:
            yield attempt
        finally:
            self.round, self.discards = None, False

    @contextlib.contextmanager
    def recording_problems(self) -> Iterator[None]:
        """A wrapper may catch everything, and fall back to PyTorch."""
        __tracebackhide__ = True
        try:
            yield
        except (Fault, NotChecked) as problem:
            self.problems.append(problem)
            raise

    def raise_swallowed(self, owner: CodeType | None) -> None:
        """Raises a problem again, unless `owner` or a test framework caught it on purpose."""
        __tracebackhide__ = True
        for problem in self.problems:
            if problem.__traceback__ is not None:
                catcher = problem.__traceback__.tb_frame
                tool = catcher.f_globals.get("__name__", "").startswith(("_pytest", "unittest"))
                if catcher.f_code is not owner and not tool:
                    raise problem


_open: list[Simulation] = []


def current() -> Simulation:
    if not _open:
        raise NotChecked("this kernel was compiled for the simulator, so it needs assay.simulate()")
    return _open[-1]


@contextlib.contextmanager
def opened(
    device: str | None = None, steps: int | None = None, attempt: Round | None = None
) -> Iterator[Simulation]:
    """Opens a simulation that asks nothing of what runs in it."""
    simulation = Simulation(device, steps, attempt)
    with contextlib.ExitStack() as stack:
        if not _open:
            _stand_in(stack)
        _open.append(simulation)
        stack.callback(_open.pop)
        stack.enter_context(simulation.order.apart())
        stack.enter_context(simulation.undo)
        yield simulation


def _stand_in(stack: contextlib.ExitStack) -> None:
    if importlib.util.find_spec("torch"):
        from assay import _cuda, _namespace

        stack.enter_context(_namespace.pretend())
        stack.enter_context(_cuda.Pretence())
        if importlib.util.find_spec("triton"):
            stack.enter_context(_triton())


def _triton() -> contextlib.AbstractContextManager[object]:
    """An old Triton, which PyTorch may have brought, must not stop the test of a plain function."""
    import triton

    if tuple(int(part) for part in triton.__version__.split(".")[:2]) < _OLDEST_TRITON:

        def refuse(*_: object, **__: object) -> None:
            raise NotChecked(f"Assay needs Triton 3.4 or later, and this is {triton.__version__}")

        return mock.patch.object(triton.JITFunction, "run", refuse)
    from assay import _driver

    return _driver.install()


NO_KERNEL = (
    "no Triton kernel was launched, so none was checked;"
    " a wrapper may have fallen back to PyTorch when it was imported"
)


def simulate(
    device: str | None = None, *, steps: int | None = None, needs_kernel: bool = True
) -> contextlib.AbstractContextManager[Simulation]:
    """Runs every Triton launch of a `with` block in the simulator, on CPU tensors.

    Args:
        device: `h100` (the default), `a100` or `ada`.
        steps: the most warp instructions that one launch may take.
        needs_kernel: False for a block that need not launch anything, such as an import.

    Raises:
        Fault: at a launch with a finding.
        NotChecked: at one that cannot be run, or at the end if there was none.
    """
    return _checked(device, steps, needs_kernel, sys._getframe(1).f_code)


@contextlib.contextmanager
def _checked(
    device: str | None, steps: int | None, needs_kernel: bool, owner: CodeType
) -> Iterator[Simulation]:
    __tracebackhide__ = True
    with opened(device, steps) as simulation:
        yield simulation
    simulation.raise_swallowed(owner)
    if needs_kernel and not simulation.kernels and not simulation.problems:
        raise NotChecked(NO_KERNEL)
