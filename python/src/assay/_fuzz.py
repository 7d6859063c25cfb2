"""Searches for an input on which a Python function is wrong."""

import os
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from assay import _wording
from assay._arrays import Library
from assay._cases import Cases
from assay._errors import Fault, NotChecked
from assay._function import Function
from assay._server import Message, server, unless_error
from assay._settings import settings
from assay._simulation import NO_KERNEL, opened
from assay._survey import survey

Computes = Mapping[str, Any] | Sequence[Mapping[str, Any]]


@dataclass(frozen=True)
class Report:
    """A pass, and what it stands for.

    Attributes:
        cases: how many were judged.
        kernels: how often each Triton kernel was launched.
        choices: how many choices of autotuners were tested.
        not_checked: what the run left out, a line each.
    """

    name: str
    cases: int
    kernels: dict[str, int]
    choices: int
    not_checked: list[str]

    def __str__(self) -> str:
        where = ", ".join(self.kernels) or "no Triton kernel"
        choices = f" in {self.choices} choices" if self.choices > 1 else ""
        cases = "1 case" if self.cases == 1 else f"{self.cases} cases"
        lines = [f"pass: {self.name}, {cases}, {where}{choices}"]
        return "\n  ".join(lines + [f"not checked: {gap}" for gap in self.not_checked])


def fuzz(
    function: Callable[..., Any],
    computes: Computes,
    requires: str | None = None,
    limits: Mapping[str, int] | None = None,
    seconds: float | None = None,
    cases: int | None = None,
    seed: int = 0,
    device: str | None = None,
    *,
    arrays: Library | None = None,
    needs_kernel: bool | None = None,
    replay: str | os.PathLike[str] | None = None,
    out: str | os.PathLike[str] = "assay-failures",
) -> Report:
    """Calls `function` on generated cases, and judges what it returns.

    Triton launches inside it run on the simulator, with each of an autotuner's choices in turn.

    Args:
        function: takes a case's buffers by name (`x`, `weight`, `scales`, ...), and returns y.
        computes: the product and its contract, with the keys of kernel.json.
        requires: which shapes it takes, such as `"K % 8 == 0"`.
        limits: the largest sizes that it takes, such as `{"M": 16}`.
        seconds: stop after this long. By default, the run takes what a pass needs.
        cases: run just so many. A pass then stands for those alone.
        seed: decides every case.
        device: `h100` (the default), `a100` or `ada`.
        arrays: `"numpy"` for NumPy's arrays in place of PyTorch's tensors.
        needs_kernel: whether a run that launches no Triton kernel is `NotChecked`. By default it
            is if the function refers to one, or asks whether it has a GPU.
        replay: a saved case to run, and nothing else.
        out: the folder for failing cases.

    Raises:
        Fault: with the smallest case that shows it.
        NotChecked: if too little could be judged for a pass.
        ValueError: for a mistake in the arguments.
    """
    __tracebackhide__ = True
    tested = Function(function, arrays)
    found = survey(function)
    if settings.seconds is not None:
        seconds, cases = settings.seconds, None
    replay = settings.replay or replay
    with opened(device) as simulation:
        simulation.winners = {}
        runner = Cases(tested, simulation.device)
        request = {
            "op": "fuzz",
            "name": tested.name,
            "device": simulation.device,
            "claim": {"computes": computes, "requires": requires, "limits": limits},
            "numbers": sorted(found.numbers),
            "seconds": seconds,
            "cases": cases,
            "seed": seed if settings.seed is None else settings.seed,
            "replay": replay and os.path.abspath(replay),
            "out": os.path.abspath(out),
        }
        result = unless_error(_converse(request, runner))
    if "failure" in result:
        raise _problem(result, runner)
    if result["verdict"] != "pass":
        raise NotChecked("\n  ".join([result["reason"], *result["skipped"]]))
    if runner.saw_fault:
        raise NotChecked("a case failed just as its time ran out; give the run more seconds")
    if needs_kernel is None:
        needs_kernel = bool(found.kernels) or runner.asked_for_gpu
    if needs_kernel and not simulation.kernels:
        raise NotChecked(f"{NO_KERNEL}. To test {tested.name} as it is, pass needs_kernel=False")
    if unmade := runner.offered - runner.tried:
        kernel, choice = min(unmade)
        raise NotChecked(
            f"{kernel} never ran with {choice}, since {tested.name} keeps an earlier winner itself;"
            " clear what it keeps before each call"
        )
    gaps = [*result["not_checked"], *result["skipped"], *simulation.not_checked]
    if idle := sorted(found.kernels - simulation.kernels.keys()):
        gaps.append(f"{', '.join(idle)}, which no case launched")
    if lines := sorted((each["file"], each["line"]) for each in result["never_executed"]):
        gaps.append(f"{', '.join(_wording.place(*line) for line in lines)}, which never ran")
    if simulation.kernels and runner.calls_with_no_kernel:
        gaps.append(
            f"a kernel in {runner.calls_with_no_kernel} calls that launched none; the others reach "
            + ", ".join(f"{axis} = {size}" for axis, size in runner.largest_launched.items())
        )
    gaps += [
        f"{name}, which is on the CPU unless a default device is set" for name in runner.deviceless
    ]
    report = Report(
        tested.name, result["passed"], dict(simulation.kernels), len(runner.choices), gaps
    )
    if settings.test is not None:
        settings.passes.append(str(report))
    return report


def _converse(request: Message, runner: Cases) -> Message:
    __tracebackhide__ = True
    assay = server()
    with assay.conversation():
        reply = assay.exchange(request)
        while "call" in reply:
            end = runner.run(reply["call"])
            if not assay.alive:
                raise NotChecked(end.get("refusal", "Assay's server has ended"))
            reply = assay.exchange(end)
    return reply


def _problem(result: Message, runner: Cases) -> Fault | NotChecked:
    failure = result["failure"]
    lines = [failure["text"]]
    case = Path(failure["case"]) if failure.get("case") else None
    if case is not None:
        near = os.path.relpath(case)
        path = str(case) if near.startswith("..") else near
        lines.append(
            f"replay: {shlex.join([*settings.test, f'--assay-replay={path}'])}"
            if settings.test is not None
            else f"replay: pass replay={path!r} to assay.fuzz"
        )
    text = "\n  ".join(lines)
    if result["verdict"] != "fail":
        return NotChecked(text)
    return Fault(
        text,
        failure["kind"],
        shape=(failure["M"], failure["K"], failure["N"]),
        choice=runner.choice_in(failure["message"]),
        patterns=failure["patterns"],
        case=case,
    )
