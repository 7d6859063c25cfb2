"""What a function's code refers to, found without running it."""

import functools
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

_FOREIGN = {"torch", "numpy", "triton", "assay", "pytest", "_pytest", *sys.stdlib_module_names}
_ENTRIES = ("__call__", "forward", "__wrapped__", "__func__", "_init_fn", "_modules")
"""Where callable objects, modules of torch.nn, decorators and custom operators keep their code."""

_MOST_OBJECTS = 20_000
_MOST_ITEMS = 256


@dataclass
class Survey:
    kernels: set[str] = field(default_factory=set)
    """The Triton kernels that it may launch."""
    numbers: set[int] = field(default_factory=set)
    """Those in its code and in the kernels', near which sizes are worth trying."""


def survey(function: object) -> Survey:
    found = Survey()
    seen: dict[object, object] = {}
    pending: list[tuple[Any, tuple[str, ...], bool]] = [(function, (), False)]
    while pending and len(seen) < _MOST_OBJECTS:
        value, names, in_kernel = pending.pop()
        # What is looked up in a module or an object depends on who refers to it.
        key = (id(value), in_kernel, () if isinstance(value, FunctionType) else names)
        if key in seen:
            continue
        seen[key] = value
        if type(value) is int and 1 < value < 1 << 31:
            found.numbers.add(value)
        elif _package(type(value)) == "triton" and "fn" in getattr(value, "__dict__", {}):
            # A function of constants, such as `cdiv`, cannot be launched.
            if isinstance(value.fn, FunctionType) and hasattr(value, "run") and not in_kernel:
                found.kernels.add(value.fn.__name__)
            pending.append((value.fn, (), in_kernel or isinstance(value.fn, FunctionType)))
            pending += [(config.kwargs, (), True) for config in getattr(value, "configs", [])]
        else:
            names = _names_in(value) if isinstance(value, FunctionType | MethodType) else names
            pending += [(each, names, in_kernel) for each in _referents(value, names)]
    return found


def _package(value: Any) -> str:
    name = value.__name__ if isinstance(value, ModuleType) else value.__module__
    return str(name).partition(".")[0]


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)


def _names_in(value: object) -> tuple[str, ...]:
    if isinstance(value, MethodType | staticmethod | classmethod):
        value = value.__func__
    if not isinstance(value, FunctionType):
        return ()
    return tuple(name for code in _codes(value.__code__) for name in code.co_names)


def _referents(value: Any, names: tuple[str, ...]) -> list[object]:
    if isinstance(value, FunctionType):
        wrapped = [vars(value).get("__wrapped__")]
        return wrapped if _package(value) in _FOREIGN else [*wrapped, *_in_code(value, names)]
    if isinstance(value, MethodType):
        return [value.__func__, value.__self__]
    if isinstance(value, functools.partial):
        return [value.func, value.args, value.keywords]
    if isinstance(value, staticmethod | classmethod):
        return [value.__func__]
    if isinstance(value, dict | list | tuple):
        return list(value.values() if isinstance(value, dict) else value)[:_MOST_ITEMS]
    if isinstance(value, ModuleType):
        holders: list[Any] = [] if _package(value) in _FOREIGN else [value]
    elif isinstance(value, type):
        holders = [each for each in value.__mro__ if _package(each) not in _FOREIGN]
    else:
        holders = [value, *(each for each in type(value).__mro__ if _package(each) not in _FOREIGN)]
    spaces = [getattr(holder, "__dict__", {}) for holder in holders]
    wanted = list(dict.fromkeys([*names, *_ENTRIES]))
    members = []
    for name in wanted:
        for member in (space[name] for space in spaces if name in space):
            members.append(member)
            if not isinstance(value, ModuleType):  # A method may use others of its object.
                wanted += [used for used in set(_names_in(member)) if used not in wanted]
    return members


def _in_code(function: FunctionType, names: tuple[str, ...]) -> Iterator[object]:
    yield from (function.__globals__.get(name) for name in names)
    yield from (sys.modules.get(name) for name in names)
    yield from (code.co_consts for code in _codes(function.__code__))
    yield function.__defaults__
    yield function.__kwdefaults__
    for cell in function.__closure__ or ():
        try:
            yield cell.cell_contents
        except ValueError:
            continue  # Its variable has no value yet.
