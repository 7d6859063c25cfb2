"""What `torch.cuda` and its like say while the simulator stands in for a GPU."""

import contextlib
import sys
from collections.abc import Iterator
from types import FrameType, ModuleType, SimpleNamespace
from typing import Any

import torch

from assay import _streams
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


class _GeneratorType(type):
    def __call__(cls, device: Any = None) -> Any:
        return _TRUE_GENERATOR()

    def __instancecheck__(cls, instance: Any) -> bool:
        return isinstance(instance, _TRUE_GENERATOR)


def _is_available() -> bool:
    current().observed.asked_for_gpu = True
    return True


def _properties(device: Any = None) -> SimpleNamespace:
    gpu = current().gpu
    return SimpleNamespace(
        name=gpu.name,
        major=gpu.capability // 10,
        minor=gpu.capability % 10,
        multi_processor_count=gpu.multiprocessors,
        shared_memory_per_block=48 << 10,
        shared_memory_per_block_optin=gpu.shared_bytes,
        shared_memory_per_multiprocessor=gpu.shared_bytes + 1024,
        regs_per_multiprocessor=1 << 16,
        warp_size=32,
    )


def _compile(model: Any = None, **_: Any) -> Any:
    """Inductor would generate other code for the CPU than it does for a GPU."""
    return _compile if model is None else model


_CUDA = {
    "is_available": _is_available,
    "device_count": lambda: 1,
    "current_device": lambda: 0,
    "is_bf16_supported": lambda *_, **__: True,
    "is_current_stream_capturing": lambda: False,
    "get_device_properties": _properties,
    "get_device_name": lambda device=None: current().gpu.name,
    "get_device_capability": lambda device=None: divmod(current().gpu.capability, 10),
    **dict.fromkeys(["set_device", "empty_cache"], lambda device=None: None),
    **dict.fromkeys(["device", "device_of"], _OnDevice),
    **_streams.PRETENDED,
}
_TORCH = {"Generator": _GeneratorType("Generator", (), {}), "compile": _compile}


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
    members = {name: _attribute(name, vars(module)[name], each) for name, each in pretended.items()}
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
        stack.enter_context(_overlaid(torch.version, {"cuda": torch.version.cuda or "12.8"}))
        if "torch._dynamo" in sys.modules:  # Something may have been compiled already.
            stack.enter_context(torch.compiler.set_stance("force_eager"))
        yield
