"""Has PyTorch's CPU tensors pass for CUDA tensors, so that a wrapper takes its path for a GPU."""

import contextlib
import ctypes
import functools
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
import torch.utils._device
from torch import Tensor
from torch.overrides import TorchFunctionMode

from assay import _operations, _races, _unwritten
from assay._arrays import Bytes
from assay._namespace import is_pytorch
from assay._races import Way
from assay._simulation import current
from assay._streams import DEVICE

_EMPTY = {
    torch.empty,
    torch.empty_like,
    torch.empty_permuted,
    torch.empty_strided,
    Tensor.new_empty,
    Tensor.new_empty_strided,
}
_RESIZE = {Tensor.resize_, Tensor.resize_as_}
_PLACE = {
    Tensor.is_cuda.__get__: True,
    Tensor.is_cpu.__get__: False,
    Tensor.device.__get__: DEVICE,
    Tensor.get_device: 0,
}
_ON_HOST = "_assay_on_host"
_NO_DEVICE = "_assay_no_device"
_BEGAN_UNWRITTEN = "_assay_began_unwritten"
_OF_CASE = "_assay_of_case"


def bytes_at(address: int, size: int) -> Bytes:
    """Unlike `Tensor.numpy`, this leaves the storage resizable."""
    if not size:
        return np.empty(0, np.uint8)
    return np.frombuffer(memoryview((ctypes.c_uint8 * size).from_address(address)), np.uint8)


def began_unwritten(tensor: Any) -> bool:
    return hasattr(tensor.untyped_storage(), _BEGAN_UNWRITTEN)


def count_as_unwritten(tensor: Any) -> None:
    """From now on, where it holds the mark."""
    setattr(tensor.untyped_storage(), _BEGAN_UNWRITTEN, True)


def is_of_case(tensor: Any) -> bool:
    """Whether the function under test was given it."""
    return hasattr(tensor.untyped_storage(), _OF_CASE)


def is_on_host(tensor: Any) -> bool:
    """Whether the program has moved it to the CPU."""
    return _on_host(tensor) is True


def has_no_device(tensor: Any) -> bool:
    """Whether it was allocated with no device, and with no default for one."""
    return _on_host(tensor) is None and hasattr(tensor.untyped_storage(), _NO_DEVICE)


def _allocates(func: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    """Whether its result is unwritten. `Tensor.new` takes either sizes or data."""
    if func is Tensor.new:
        return all(type(each) in (int, torch.Size) for each in args[1:])
    return func in _EMPTY and "out" not in kwargs


def _leave_unwritten(tensor: Any, start: int = 0) -> None:
    storage = tensor.untyped_storage()
    start += start % 2  # The mark has two bytes.
    if storage.nbytes() > start:
        _unwritten.mark(bytes_at(storage.data_ptr() + start, storage.nbytes() - start))
    count_as_unwritten(tensor)


def adopt(arguments: dict[str, Any]) -> None:
    """Takes the tensors of a case to be on the GPU, and its output to be unwritten."""
    with truthfully():
        _place(list(arguments.values()), on_host=False)
        for each in filter(_is_plain, arguments.values()):
            setattr(each.untyped_storage(), _OF_CASE, True)
        if "y" in arguments:
            _leave_unwritten(arguments["y"])
        _use_as_caller("before the call", arguments, Way.WEAK_WRITE)


def hand_over(arguments: dict[str, Any], returned: Any) -> None:
    """The caller goes on in its own stream, and reads the result."""
    __tracebackhide__ = True
    with truthfully():
        for y in (returned, arguments.get("y")):
            _use_as_caller("after the call", {"y": y}, Way.READ)


def _use_as_caller(when: str, values: dict[str, Any], way: Way) -> None:
    __tracebackhide__ = True
    accesses = [
        _races.of_elements(each, way, name=name) for name, each in values.items() if _on_gpu(each)
    ]
    _races.issue(f"the caller {when}", accesses, placed=False)


def truthfully() -> contextlib.AbstractContextManager[Any]:
    """Suspends the pretence."""
    return torch._C.DisableTorchFunction()  # type: ignore[no-any-return]


def _is_plain(value: Any) -> bool:
    return (
        type(value) in (Tensor, torch.nn.Parameter)
        and value.is_cpu
        and value.layout == torch.strided
        and torch._C._has_storage(value)
    )


def _on_host(value: Any) -> bool | None:
    """None for a tensor whose place the program has never named. That passes for either."""
    return getattr(value.untyped_storage(), _ON_HOST, None) if _is_plain(value) else None


def _on_gpu(value: Any) -> bool:
    """Whether the program has put it there, or given it to a kernel."""
    if not _is_plain(value) or value.is_nested:
        return False
    return _on_host(value) is False or _races.has_history(value)


def _place(value: Any, on_host: bool) -> None:
    for each in value if isinstance(value, tuple | list) else [value]:
        if _is_plain(each) and _on_host(each) is None:
            setattr(each.untyped_storage(), _ON_HOST, on_host)


def _type_of(device: Any) -> str | None:
    if isinstance(device, str | torch.device):
        return str(torch.device(device).type)
    return "cuda" if type(device) is int else None


class Pretence(TorchFunctionMode):
    def __torch_function__(
        self, func: Any, types: Any, args: tuple[Any, ...] = (), kwargs: Any = None
    ) -> Any:
        __tracebackhide__ = True
        kwargs = dict(kwargs or {})
        if func in _PLACE:
            if is_pytorch(sys._getframe(1)) or not args[0].is_cpu or _on_host(args[0]):
                return func(*args)
            current().observed.asked_for_gpu |= func == Tensor.is_cuda.__get__
            return _PLACE[func]
        if func is Tensor.data_ptr:
            current().observed.addresses.add(func(*args))
        if func is Tensor.pin_memory:
            return args[0].clone()
        if func is Tensor.record_stream:
            return None
        if (kernel := _custom_kernel(func, args, kwargs)) is not None:
            with self:
                return kernel(*args, **kwargs)
        if func in (Tensor.cuda, Tensor.cpu):
            result = self._move(args[0], func is Tensor.cpu)
        elif func is Tensor.to:
            result = self._to(args, kwargs)
        else:
            result = self._compute(func, args, kwargs)
        _operations.issue(func, args, kwargs, result, _on_gpu)
        return result

    def _compute(self, func: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        __tracebackhide__ = True
        device = kwargs.get("device")
        constructs = func in torch.utils._device._device_constructors()
        if device is None and constructs:
            device = torch.utils._device.CURRENT_DEVICE
        if _type_of(device) == "cuda":
            kwargs["device"] = "cpu"
        pinned = kwargs.pop("pin_memory", None)
        resized = func in _RESIZE and _is_plain(args[0])
        kept = args[0].untyped_storage().nbytes() if resized else 0
        result = func(*args, **kwargs)
        if resized or (_allocates(func, args, kwargs) and _is_plain(result)):
            _leave_unwritten(result, kept)
        operands = [v for each in args for v in (each if type(each) in (list, tuple) else [each])]
        places = {_on_host(operand) for operand in operands} - {None}
        if _type_of(device) == "cuda":
            _place(result, on_host=False)
        elif places and device is None:
            _place(result, on_host=all(places))
        elif constructs and not pinned and _is_plain(result):
            setattr(result.untyped_storage(), _NO_DEVICE, True)
        return result

    def _to(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        tensor, *rest = args
        target = _type_of(kwargs.get("device", rest[0] if rest else None))
        if target not in ("cpu", "cuda"):
            return self._compute(Tensor.to, args, kwargs)
        if "device" in kwargs:
            kwargs["device"] = "cpu"
        else:
            rest[0] = "cpu"
        converted = tensor.to(*rest, **kwargs)
        if converted is tensor:
            return self._move(tensor, target == "cpu")
        _place(converted, target == "cpu")
        return converted

    def _move(self, tensor: Any, to_host: bool) -> Any:
        """Between the host and the GPU, that is a copy."""
        if not _is_plain(tensor):
            return tensor
        if (_on_host(tensor) is not False) == to_host:
            return tensor
        copy = tensor.clone()
        _place(copy, to_host)
        if began_unwritten(tensor):
            count_as_unwritten(copy)
        return copy


def _custom_kernel(func: Any, args: Any, kwargs: Any) -> Callable[..., Any] | None:
    """The CUDA implementation of an operator of `torch.library`, if that is written in Python."""
    if isinstance(func, torch._ops.OpOverloadPacket) and func.overloads() == ["default"]:
        func = func.default
    if not isinstance(func, torch._ops.OpOverload) or func.namespace in ("aten", "prims"):
        return None
    tensors = [each for each in (*args, *kwargs.values()) if isinstance(each, Tensor)]
    if torch.is_grad_enabled() and any(tensor.requires_grad for tensor in tensors):
        return None
    if tensors and all(_on_host(tensor) for tensor in tensors):
        return None
    # torch.library names each registration that it makes as "namespace/name/key".
    keys = ("CUDA", "CompositeExplicitAutograd", "CompositeImplicitAutograd")
    name = func.name().replace("::", "/")
    in_python = any(f"{name}/{key}" in torch.library._impls for key in keys)
    if not in_python or not hasattr(torch.library, "get_kernel"):
        return None
    kernel = torch.library.get_kernel(func, "CUDA")
    return functools.partial(kernel.call_boxed, torch.DispatchKeySet(torch.DispatchKey.CUDA))
