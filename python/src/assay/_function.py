"""Calls the function under test with what it names of a case."""

import functools
import importlib.util
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from assay import _arrays, _unwritten
from assay._arrays import Array, Library
from assay._server import Message

_OPTIONAL = (
    *("scales", "zero_points", "biases", "global_scale", "bias", "g_idx"),
    *("x_scales", "lhs_indices", "rhs_indices"),
)
"""A claim may have these in only some of its cases."""


@dataclass(frozen=True)
class Call:
    """One set of fresh arrays."""

    arguments: dict[str, Any]
    inputs: dict[str, Array]
    layouts: dict[str, object]
    """Where the inputs lay, and in what shape, before the call."""

    def result(self, returned: Any) -> Any:
        return self.arguments.get("y") if returned is None else returned


class Function:
    def __init__(self, function: Callable[..., Any], arrays: Library | None) -> None:
        if not callable(function) or hasattr(function, "arg_names"):
            raise TypeError("pass the Python function that launches the kernel and returns y")
        if arrays not in (None, "torch", "numpy"):
            raise ValueError(f"arrays is {arrays!r}, but must be 'torch' or 'numpy'")
        self._function = function
        named = function.func if isinstance(function, functools.partial) else function
        self.name: str = getattr(named, "__name__", type(named).__name__)
        parameters = inspect.signature(getattr(function, "forward", function)).parameters.values()
        self._takes_any = any(each.kind is each.VAR_KEYWORD for each in parameters)
        self._named = {
            each.name: each
            for each in parameters
            if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)
        }
        self.library: Library = arrays or self._usual_library()

    def _usual_library(self) -> Library:
        annotated = any("ndarray" in str(each.annotation).lower() for each in self._named.values())
        return "numpy" if annotated or not importlib.util.find_spec("torch") else "torch"

    def untaken(self, case: Message) -> list[str]:
        return [name for name in case["buffers"] if not self._takes_any and name not in self._named]

    def prepare(self, case: Message) -> Call:
        """`case` has `buffers`, `settings` (the sizes and the keys of `computes`) and `y`."""
        untaken = self.untaken(case)
        inputs = {name: self._input(name, case) for name in case["buffers"] if name not in untaken}
        arguments = {name: array.value for name, array in inputs.items()}
        for name, parameter in self._named.items():
            if name in arguments:
                continue
            if name in case["settings"] and name not in _OPTIONAL:
                arguments[name] = case["settings"][name]
            elif parameter.default is not parameter.empty:
                continue
            elif name == "y":
                arguments[name] = self._output(case["y"])
            elif name in _OPTIONAL:
                arguments[name] = None
            else:
                offered = ", ".join([*case["buffers"], "y", *case["settings"]])
                raise TypeError(
                    f"{self.name} takes '{name}', but arguments go by name, and a case has"
                    f" {offered}; adapt it with a lambda, as in `lambda x, weight: f(x, weight.T)`"
                )
        return Call(arguments, inputs, {name: array.layout() for name, array in inputs.items()})

    def _input(self, name: str, case: Message) -> Array:
        tensor = case["buffers"][name]
        key = {"weight": "format", "x": "x_format"}.get(name)
        is_fp8 = self.library == "torch" and case["settings"].get(key) == "fp8"
        dtype = "float8_e4m3fn" if is_fp8 else _arrays.type_name(tensor["dtype"])
        array = _arrays.allocate(self.library, dtype, tensor["shape"])
        array.memory[:] = np.frombuffer(tensor["data"], np.uint8)
        return array

    def _output(self, y: Message) -> Any:
        array = _arrays.allocate(self.library, _arrays.type_name(y["dtype"]), y["shape"])
        _unwritten.mark(array.memory)
        return array.value

    def run(self, call: Call) -> Any:
        with np.errstate(all="ignore"):  # Cases have Infs and NaNs on purpose.
            return self._function(**call.arguments)

    def answer(self, call: Call, returned: Any) -> Message:
        """What the call has given, with the outputs that nothing wrote."""
        encoded = _arrays.encode(f"the result of {self.name}", call.result(returned))
        memory = np.frombuffer(encoded["data"], np.uint8)
        element = 4 if encoded["dtype"] == "f32" else 2
        unwritten = _unwritten.marked(memory, 0, element, floats=True)[::element]
        return encoded | {"unwritten": _unwritten.pack(unwritten), "given": "y" in call.arguments}


def ignored_output(call: Call, returned: Any) -> str | None:
    """A function may return a copy of the y that it was given, but must fill that too."""
    given = call.arguments.get("y")
    if given is None or returned is None or returned is given:
        return None
    if _arrays.encode("y", given)["data"] == _arrays.encode("the result", returned)["data"]:
        return None
    return "the function returns another tensor than the y that it was given, and y differs from it"


def modified_input(call: Call, case: Message) -> str | None:
    for name, array in call.inputs.items():
        if array.layout() != call.layouts[name]:
            return f"the input '{name}' was given other data, or another shape, in place"
        original = case["buffers"][name]["data"]
        if not original.obj.startswith(array.memory.data):  # Compares them without a copy.
            offset = (array.memory != np.frombuffer(original, np.uint8)).argmax()
            return f"offset {offset} of the input '{name}' was changed"
    return None
