"""A Triton driver for the simulator. All that comes before the launch is Triton's own."""

import contextlib
import os
from collections.abc import Callable, Iterator
from typing import Any
from unittest import mock

import torch
from triton.backends.compiler import GPUTarget
from triton.compiler.errors import CompilationError, CompileTimeAssertionFailure
from triton.runtime import Autotuner, JITFunction, driver

from assay import _autotune, _gpu, _streams
from assay._errors import NotChecked
from assay._launch import Launcher
from assay._simulation import current

_REGISTERS = 64
"""For a wrapper that sizes its grid by them; with these, a block of any size fits."""

_MOST_THREADS = 1024


class _Driver:
    launcher_cls = Launcher

    @property
    def utils(self) -> "_Driver":
        return self

    def get_current_target(self) -> Any:
        return GPUTarget("cuda", current().gpu.capability, 32)

    def get_current_device(self) -> int:
        """Triton keeps compiled kernels by this number, so it is that of no real device."""
        return current().gpu.capability

    def set_current_device(self, device: Any) -> None:
        pass

    def get_current_stream(self, device: Any = None) -> int:
        return 0

    def get_active_torch_device(self) -> Any:
        return _streams.DEVICE

    def get_device_interface(self) -> Any:
        return torch.cuda

    def get_benchmarker(self) -> Any:
        raise NotChecked(_streams.NO_TIMING)

    get_empty_cache_for_benchmark = get_benchmarker

    def get_device_capability(self, device: Any = None) -> Any:
        return torch.cuda.get_device_capability()

    def get_device_properties(self, device: Any) -> dict[str, int]:
        return {
            "max_shared_mem": current().gpu.shared_bytes,
            "max_num_regs": 1 << 16,
            "multiprocessor_count": current().gpu.multiprocessors,
            "warpSize": 32,
            "sm_clock_rate": _gpu.CLOCK_KHZ,
            "mem_clock_rate": _gpu.MEMORY_CLOCK_KHZ,
            "mem_bus_width": _gpu.MEMORY_BUS_BITS,
        }

    def load_binary(self, name: str, *_: Any) -> tuple[str, str, int, int, int]:
        return name, name, _REGISTERS, 0, _MOST_THREADS


def _recording_compile_errors(run: Callable[..., Any]) -> Callable[..., Any]:
    """A wrapper may catch them and fall back to PyTorch, which would then pass for the kernel."""

    def recording(*args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        try:
            return run(*args, **kwargs)
        except CompilationError as error:
            # A static_assert is how a kernel turns a choice down.
            if not isinstance(error, CompileTimeAssertionFailure):
                current().problems.append(error)
            raise

    return recording


@contextlib.contextmanager
def install() -> Iterator[None]:
    if os.environ.get("TRITON_INTERPRET") == "1":
        raise NotChecked("with TRITON_INTERPRET=1, Triton compiles no kernel; unset it")
    # Reading `driver.active` would look for a real GPU.
    active = "_active" if "_active" in vars(driver) else "active"
    with (
        mock.patch.object(driver, active, _Driver()),
        mock.patch.object(Autotuner, "run", _autotune.run),
        mock.patch.object(JITFunction, "run", _recording_compile_errors(JITFunction.run)),
    ):
        yield
