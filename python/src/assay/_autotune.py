"""Has Triton's autotuners make the choices that are asked for, and time nothing."""

from collections.abc import Callable
from typing import Any

from triton.compiler.errors import CompileTimeAssertionFailure
from triton.runtime.errors import OutOfResources, PTXASError

from assay._choices import Round
from assay._simulation import Simulation, current

_UNFIT = (OutOfResources, CompileTimeAssertionFailure, PTXASError)
"""What makes a real autotuner pass a choice over."""


def run(tuner: Any, *args: Any, **kwargs: Any) -> Any:
    """Stands in for `Autotuner.run`."""
    __tracebackhide__ = True
    simulation = current()
    named = dict(zip(tuner.arg_names, args, strict=False))
    configs = kept = list(tuner.configs)
    key = _key(tuner, named | kwargs)
    if len(configs) > 1 and (tuner.early_config_prune or tuner.perf_model):
        tuner.nargs = named
        try:
            kept = list(tuner.prune_configs(kwargs))
        finally:
            tuner.nargs = None
        if not kept:
            raise ValueError("prune_configs_by has left no choice")
        # Triton prunes only for a new key, and then keeps the winner for all calls with that key.
        winners = simulation.winners.setdefault((tuner, key), {})
        winners.update((_describe(config), config) for config in kept)
        configs = list(winners.values())

    def launch(config: Any, tunes: bool) -> Any:
        __tracebackhide__ = True
        everything = {**named, **kwargs, **config.all_kwargs()}

        def start(before: Callable[[dict[str, Any]], object]) -> Any:
            __tracebackhide__ = True
            if config.pre_hook:
                config.pre_hook(everything)
            before(everything)
            return tuner.fn.run(*args, **kwargs, **config.all_kwargs())

        tuner.best_config = config
        if len(tuner.configs) > 1:
            _remember(tuner, key, config)
        if simulation.round is not None and _describe(config) not in map(_describe, kept):
            simulation.round.cached = True
        elif tunes:
            start(tuner.pre_hook)
            tuner.post_hook(everything, exception=None)
            tuner.pre_hook(everything, reset_only=True)
        return start(lambda _: None)

    if len(tuner.configs) == 1:
        return launch(configs[0], False)
    name = tuner.base_fn.__name__
    if simulation.round is not None:
        return _choose(simulation, simulation.round, name, configs, launch)
    # The caller's code cannot be run again, so the other choices only get the simulator's checks.
    for number in reversed(range(len(configs))):
        with simulation.trying(Round(number), discard=number > 0) as attempt:
            result = _choose(simulation, attempt, name, configs, launch)
    return result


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


def _choose(
    simulation: Simulation,
    attempt: Round,
    name: str,
    configs: list[Any],
    launch: Callable[[Any, bool], Any],
) -> Any:
    __tracebackhide__ = True
    choices = [_describe(config) for config in configs]
    tunes = attempt.tunes and name not in attempt.made
    order = attempt.order(name, choices)
    for index in order:
        attempt.made[name] = choices[index]
        attempt.tried.add((name, choices[index]))
        try:
            return launch(configs[index], tunes)
        except _UNFIT as unfit:
            if index == order[-1]:
                raise
            why = type(unfit).__name__
            simulation.note(f"{name} with {choices[index]}, which Triton refuses ({why})")


def _describe(config: Any) -> str:
    settings = config.all_kwargs().items()
    return ", ".join(f"{key}={value}" for key, value in settings if (key, value) != ("num_ctas", 1))
