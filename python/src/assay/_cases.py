"""Runs the fuzzer's cases, each with every choice of the autotuners."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from assay import _choices, _function, _wording
from assay._choices import Round
from assay._errors import Fault, NotChecked, Unsupported
from assay._function import Call, Function
from assay._result import Result
from assay._server import Message, server
from assay._simulation import current, opened

_MOST_WORK_TO_TUNE = 1_000_000
_TIMES_TO_TUNE = 2
"""The call that tunes mostly goes wrong at any size if it does at all. So after this many for each
choice, only cheap cases have one, for one choice each."""

_NEEDS_GPU = (
    "Torch not compiled with CUDA",
    "compiled without CUDA support",
    "module 'torch._C' has no attribute '_cuda_",
    "Found no NVIDIA driver",
    "without ATen_cuda",
    "Tried to instantiate dummy base",
    '" not implemented for ',
)
"""What PyTorch says of an operation that it might run on a GPU."""

_SHARED_OUTPUT = (
    "a later call overwrites the tensor that this one has returned;"
    " return a fresh one, or take y as a parameter"
)


class Cases:
    def __init__(self, function: Function, device: str) -> None:
        self._function = function
        self._device = device
        self._failed: Round | None = None
        self._work = 0
        """That of the round in progress."""
        self._suspect: list[str] = []
        """That of the latest call."""
        self.calls = 0
        self.calls_with_no_kernel = 0
        self.largest_launched = dict.fromkeys("MKN", 0)
        self.deviceless: dict[str, None] = {}
        self.asked_for_gpu = False
        self._tuned: Counter[str | None] = Counter()
        self.choices: set[tuple[str, str]] = set()
        self.offered: set[tuple[str, str]] = set()
        self.tried: set[tuple[str, str]] = set()
        self.choice_by_note: dict[str, str | None] = {}

    def run(self, case: Message) -> Message:
        """The request that ends the case's call."""
        self.calls += 1
        work = 0
        made: list[str | None] = []
        offered: set[tuple[str, str]] = set()
        for attempt in self._rounds():
            if attempt.tunes and made and not self._should_tune(attempt.number, made, work):
                continue
            end, spent = self._run_round(case, attempt)
            work += spent
            if end is not None:
                return {"op": "end", **end}
            self.choices.update(attempt.made.items())
            self.tried |= attempt.tried
            offered |= attempt.offered
            if attempt.tunes:
                self._tuned[attempt.choice] += 1
            else:
                made.append(attempt.choice)
        self.offered |= offered
        self.calls_with_no_kernel += work == 0
        for axis, size in self.largest_launched.items():
            self.largest_launched[axis] = max(size, case["settings"][axis] if work else 0)
        return {"op": "end"}

    def _should_tune(self, number: int, made: list[str | None], work: int) -> bool:
        has_turn = work <= _MOST_WORK_TO_TUNE and number == self.calls % len(made)
        return has_turn or self._tuned[made[number]] < _TIMES_TO_TUNE

    @property
    def saw_fault(self) -> bool:
        return self._failed is not None

    def _rounds(self) -> Iterable[Round]:
        """A fault is shrunk with the choice that showed it."""
        return _choices.rounds() if self._failed is None else [self._failed.again()]

    def _run_round(self, case: Message, attempt: Round) -> tuple[Message | None, int]:
        self._work = 0
        end, result = self._call_and_judge(case, attempt)
        if result is None:
            return end, self._work

        def call_again() -> bool:
            nonlocal end
            later = Round(attempt.number, wanted=attempt.made)
            end, _ = self._call(case, self._function.prepare(case), later)
            return end is None

        if result.is_overwritten_by(call_again):
            end = self._fault("wrong-result", [_SHARED_OUTPUT], attempt)
        return end, self._work

    def _call(self, case: Message, call: Call, attempt: Round) -> tuple[Message | None, Any]:
        """What ends the case, if anything does, and what the function has returned."""
        returned = None
        error: Exception | None = None
        with opened(self._device, attempt=attempt) as simulation:
            try:
                returned = self._run_as_caller(call)
            except Exception as raised:
                error = raised
        self._work += simulation.work
        self._suspect = simulation.observed.suspect
        self.asked_for_gpu |= simulation.observed.asked_for_gpu
        self.deviceless.update(dict.fromkeys(sorted(simulation.observed.deviceless)))
        error = next(iter(simulation.problems), error)
        if error is not None:
            return self._end_with(error, attempt), None
        if modified := _function.modified_input(call, case):
            return self._fault("input-modified", [modified], attempt), None
        return None, returned

    def _run_as_caller(self, call: Call) -> Any:
        if self._function.library != "torch":
            return self._function.run(call)
        from assay import _cuda

        _cuda.adopt(call.arguments)
        stream = current().order.current
        returned = self._function.run(call)
        current().order.switch(stream)
        _cuda.hand_over(call.arguments, returned)
        return returned

    def _call_and_judge(
        self, case: Message, attempt: Round
    ) -> tuple[Message | None, Result | None]:
        """What ends the case, or else the result, which is right."""
        call = self._function.prepare(case)
        end, returned = self._call(case, call, attempt)
        if end is not None:
            return end, None
        reply = server().ask({"op": "answer", "y": self._function.answer(call, returned)})
        if reply["right"]:
            if ignored := _function.ignored_output(call, returned):
                return self._fault("unwritten-output", [ignored], attempt), None
            given = call.arguments.get("y")
            return None, None if call.result(returned) is given else Result(returned)
        if reply["sure"]:
            self._failed = self._failed or attempt
        notes = [
            f"{self._function.name} takes no '{name}'" for name in self._function.untaken(case)
        ]
        return self._noted(notes + self._suspect + attempt.describe(), attempt), None

    def _end_with(self, error: Exception, attempt: Round) -> Message:
        if isinstance(error, NotChecked | Unsupported | NotImplementedError | MemoryError):
            return {"refusal": str(error).partition("\n")[0] or type(error).__name__}
        if any(words in str(error) for words in _NEEDS_GPU):
            return {"refusal": "it needs a real GPU: " + " ".join(_wording.crash(error)[:2])}
        if not isinstance(error, Fault):
            return self._fault("crash", _wording.crash(error), attempt)
        lines = str(error).removeprefix(f"{error.kind}: ").split("\n  ")
        return self._fault(error.kind, [x for x in lines if x not in attempt.describe()], attempt)

    def _fault(self, kind: str, lines: list[str], attempt: Round) -> Message:
        # A block that has spent its steps may only be slow, and then the search goes on.
        if kind != "endless-loop":
            self._failed = self._failed or attempt
        return {"kind": kind, "message": "\n".join(lines)} | self._noted(
            attempt.describe(), attempt
        )

    def _noted(self, lines: list[str], attempt: Round) -> Message:
        note = "".join(f"\n{line}" for line in lines)
        self.choice_by_note[note] = attempt.choice
        return {"note": note}

    def choice_in(self, message: str) -> str | None:
        notes = [note for note in self.choice_by_note if message.endswith(note)]
        return self.choice_by_note[max(notes, key=len)] if notes else None
