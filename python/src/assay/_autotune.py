"""Has Triton's autotuners make the choices that are asked for, and time nothing."""

import contextlib
from typing import Any

from triton.compiler.errors import CompileTimeAssertionFailure
from triton.runtime.errors import OutOfResources, PTXASError

from assay._choices import Round, Winners
from assay._simulation import Simulation, current

_UNFIT = (OutOfResources, CompileTimeAssertionFailure, PTXASError)
"""What makes a real autotuner pass a choice over."""


def run(tuner: Any, *args: Any, **kwargs: Any) -> Any:
    """Stands in for `Autotuner.run`."""
    __tracebackhide__ = True
    simulation = current()
    call = _Call(simulation, tuner, args, kwargs)
    if len(tuner.configs) == 1:
        return call.launch(tuner.configs[0])
    if simulation.round is not None:
        return call.choose(simulation.round)
    # The caller's code cannot be run again, so the other choices only get the simulator's checks.
    for number in reversed(range(len(call.configs))):
        with simulation.trying(Round(number), discard=number > 0) as attempt:
            result = call.choose(attempt)
    return result


class _Call:
    """One call of an autotuned kernel."""

    def __init__(
        self, simulation: Simulation, tuner: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> None:
        self._simulation, self._tuner, self._args, self._kwargs = simulation, tuner, args, kwargs
        self._named = dict(zip(tuner.arg_names, args, strict=False))
        self._key = _key(tuner, self._named | kwargs) if len(tuner.configs) > 1 else ()
        self._winners = simulation.winners.setdefault((tuner, self._key), Winners())
        self.configs = self._kept = list(tuner.configs)
        if len(self.configs) > 1 and (tuner.early_config_prune or tuner.perf_model):
            self._kept = self._prune()
            # Triton prunes only for a new key, and keeps the winner for all calls with that key.
            self._winners.kept.update((_describe(config), config) for config in self._kept)
            self.configs = list(self._winners.kept.values())

    def _prune(self) -> list[Any]:
        self._tuner.nargs = self._named
        try:
            kept = list(self._tuner.prune_configs(self._kwargs))
        finally:
            self._tuner.nargs = None
        if not kept:
            raise ValueError("prune_configs_by has left no choice")
        return kept

    def choose(self, attempt: Round) -> Any:
        __tracebackhide__ = True
        name = self._tuner.base_fn.__name__
        choices = [_describe(config) for config in self.configs]
        order = attempt.order(name, choices)
        for index in order:
            choice = attempt.made[name] = choices[index]
            attempt.tried.add((name, choice))
            try:
                result = self._let_win(self.configs[index], attempt)
            except _UNFIT as unfit:
                # Triton passes a choice over only while it tunes.
                may_be_cached = choice in self._winners.launched
                attempt.cached |= may_be_cached
                if may_be_cached or index == order[-1]:
                    raise
                why = type(unfit).__name__
                self._simulation.note(f"{name} with {choice}, which Triton refuses ({why})")
            else:
                self._winners.launched.add(choice)
                return result

    def _let_win(self, config: Any, attempt: Round) -> Any:
        __tracebackhide__ = True
        _remember(self._tuner, self._key, config)
        kept = [_describe(each) for each in self._kept]
        if _describe(config) not in kept:
            attempt.cached = True
        elif attempt.tunes and (self._tuner, self._key) not in attempt.tuned:
            self._tune(kept.index(_describe(config)))
            attempt.tuned.add((self._tuner, self._key))
        return self.launch(config)

    def _tune(self, winner: int) -> None:
        """Triton times every choice before the winner runs, and here the next stands for the rest.

        As each wins in turn, one that writes less then meets what one that writes more has left.
        """
        __tracebackhide__ = True
        self.launch(self._kept[winner], timed=True)
        for rival in self._kept[winner + 1 :] + self._kept[:winner]:
            with contextlib.suppress(*_UNFIT):
                self.launch(rival, timed=True)
                break
        self._tuner.pre_hook(self._everything(self._kept[winner]), reset_only=True)

    def launch(self, config: Any, timed: bool = False) -> Any:
        __tracebackhide__ = True
        tuner, everything = self._tuner, self._everything(config)
        tuner.best_config = config
        if config.pre_hook:
            config.pre_hook(everything)
        if timed:
            tuner.pre_hook(everything)
        error = None
        try:
            return tuner.fn.run(*self._args, **self._kwargs, **config.all_kwargs())
        except Exception as raised:
            error = raised
            raise
        finally:
            if timed:
                tuner.post_hook(everything, exception=error)

    def _everything(self, config: Any) -> dict[str, Any]:
        return {**self._named, **self._kwargs, **config.all_kwargs()}


def _key(tuner: Any, arguments: dict[str, Any]) -> tuple[object, ...]:
    own = {name: value for name, value in arguments.items() if name in tuner.arg_names}
    types = [str(value.dtype) for value in own.values() if hasattr(value, "dtype")]
    return (*(own[name] for name in tuner.keys if name in own), *types)


def _remember(tuner: Any, key: object, config: Any) -> None:
    """Fills its cache for one run of the code, since the next must make its own choice."""
    simulation = current()
    if key in tuner.cache:
        simulation.undo.callback(tuner.cache.__setitem__, key, tuner.cache[key])
    else:
        simulation.undo.callback(tuner.cache.pop, key, None)
    tuner.cache[key] = config


def _describe(config: Any) -> str:
    settings = config.all_kwargs().items()
    return ", ".join(f"{key}={value}" for key, value in settings if (key, value) != ("num_ctas", 1))
