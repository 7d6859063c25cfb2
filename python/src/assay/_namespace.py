"""What `torch.cuda` and its like say while the simulator stands in for a GPU."""

import contextlib
import sys
from collections.abc import Iterator
from types import FrameType, ModuleType, SimpleNamespace
from typing import Any

import torch

from assay import _gpu, _streams
from assay._errors import NotChecked
from assay._simulation import current


def is_pytorch(asker: FrameType) -> bool:
    """PyTorch's own modules get the truth, or they would go on to call a driver."""
    while asker.f_code.co_name == "__torch_function__" and asker.f_back:  # It only passes it on.
        asker = asker.f_back
    return bool(asker.f_globals.get("__name__", "").partition(".")[0] == "torch")


class _OnDevice(contextlib.nullcontext[None]):
    def __init__(self, *_: Any, **__: Any) -> None:
        super().__init__()


_TRUE_GENERATOR = torch.Generator
_TRUE_DEVICE_MODULE: Any = getattr(torch, "get_device_module", None)


class _GeneratorType(type):
    def __call__(cls, device: Any = None) -> Any:
        return _TRUE_GENERATOR()

    def __instancecheck__(cls, instance: Any) -> bool:
        return isinstance(instance, _TRUE_GENERATOR)


def _is_available() -> bool:
    current().observed.asked_for_gpu = True
    return True


class _UnknownProperty(NotChecked, AttributeError):
    """No fault of the code that asks, and `getattr` may still have a default for it."""


class _Properties(SimpleNamespace):
    def __getattr__(self, name: str) -> Any:
        raise _UnknownProperty(f"the simulated GPU has no property '{name}'")


def _properties(device: Any = None) -> _Properties:
    gpu = current().gpu
    return _Properties(
        name=gpu.name,
        major=gpu.capability // 10,
        minor=gpu.capability % 10,
        multi_processor_count=gpu.multiprocessors,
        shared_memory_per_block=48 << 10,
        shared_memory_per_block_optin=gpu.shared_bytes,
        shared_memory_per_multiprocessor=gpu.shared_bytes + 1024,
        regs_per_multiprocessor=1 << 16,
        warp_size=32,
        max_threads_per_block=1024,
        max_threads_per_multi_processor=gpu.threads_per_multiprocessor,
        total_memory=gpu.memory_bytes,
        L2_cache_size=_gpu.L2_BYTES,
        clock_rate=_gpu.CLOCK_KHZ,
        memory_clock_rate=_gpu.MEMORY_CLOCK_KHZ,
        memory_bus_width=_gpu.MEMORY_BUS_BITS,
    )


def _nothing(*_: Any, **__: Any) -> None:
    pass


@contextlib.contextmanager
def _profiled(*_: Any, **__: Any) -> Iterator[None]:
    yield


def _device_module(device: Any = None) -> Any:
    return _TRUE_DEVICE_MODULE("cuda" if device is None else device)


def _compile(model: Any = None, **_: Any) -> Any:
    """Inductor would generate other code for the CPU than it does for a GPU."""
    return _compile if model is None else model


_ANY_ACCELERATOR = {
    "is_available": _is_available,
    "device_count": lambda: 1,
    **dict.fromkeys(["empty_cache", "reset_peak_memory_stats"], _nothing),
    **_streams.PRETENDED,
}
_CUDA = _ANY_ACCELERATOR | {
    "current_device": lambda: 0,
    **dict.fromkeys(["is_bf16_supported", "is_tf32_supported"], lambda *_, **__: True),
    "is_initialized": lambda: True,
    "is_current_stream_capturing": lambda: False,
    "get_device_properties": _properties,
    "get_device_name": lambda device=None: current().gpu.name,
    "get_device_capability": lambda device=None: divmod(current().gpu.capability, 10),
    "mem_get_info": lambda device=None: (current().gpu.memory_bytes,) * 2,
    **dict.fromkeys(["init", "set_device"], _nothing),
    **dict.fromkeys(["device", "device_of", "_DeviceGuard"], _OnDevice),
}
_ACCELERATOR = _ANY_ACCELERATOR | {
    "current_accelerator": lambda check_available=False: torch.device("cuda"),
    "current_device_index": lambda: 0,
    "set_device_index": _nothing,
    "device_index": _OnDevice,
}
_NVTX = {
    **dict.fromkeys(["range_push", "range_pop", "range_start", "range_end", "mark"], _nothing),
    "range": _profiled,
}
_TORCH = {
    "Generator": _GeneratorType("Generator", (), {}),
    "compile": _compile,
    "get_device_module": _device_module,
}


def _attribute(name: str, true: Any, pretended: Any) -> property:
    """A test may still patch it, and put back what it saw."""

    def get(module: ModuleType) -> Any:
        value = vars(module)[name]
        return pretended if value is true and not is_pytorch(sys._getframe(1)) else value

    def put(module: ModuleType, value: Any) -> None:
        vars(module)[name] = true if value is pretended else value

    return property(get, put)


@contextlib.contextmanager
def _overlaid(module: ModuleType, pretended: dict[str, Any]) -> Iterator[None]:
    names = vars(module).keys() & pretended  # An older PyTorch lacks some.
    members = {name: _attribute(name, vars(module)[name], pretended[name]) for name in names}
    usual = type(module)
    module.__class__ = type(usual.__name__, (usual,), members)
    try:
        yield
    finally:
        module.__class__ = usual


@contextlib.contextmanager
def pretend() -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        stack.enter_context(_overlaid(torch, _TORCH))
        stack.enter_context(_overlaid(torch.cuda, _CUDA))
        stack.enter_context(_overlaid(torch.cuda.nvtx, _NVTX))
        stack.enter_context(_overlaid(torch.backends.cuda, {"is_built": _is_available}))
        if hasattr(torch, "accelerator"):
            stack.enter_context(_overlaid(torch.accelerator, _ACCELERATOR))
        stack.enter_context(_overlaid(torch.version, {"cuda": torch.version.cuda or "12.8"}))
        if "torch._dynamo" in sys.modules:  # Something may have been compiled already.
            stack.enter_context(torch.compiler.set_stance("force_eager"))
        yield
