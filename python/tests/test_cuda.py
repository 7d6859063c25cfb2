"""Host code that was written for a GPU."""

from unittest import mock

import pytest
import torch
import triton
from kernels import copy

import assay


@pytest.fixture(autouse=True)
def _simulating():
    with assay.simulate(needs_kernel=False):
        yield
    assert not torch.ones(1).is_cuda
    assert torch.cuda.device_count.__module__ == "torch.cuda"


def test_the_usual_questions_have_answers():
    x = torch.randn(3, device="cuda:0")
    assert torch.cuda.is_available()
    assert torch.version.cuda
    assert x.is_cuda
    assert x.device == triton.runtime.driver.active.get_active_torch_device()
    assert torch.cuda.get_device_properties(x.device).multi_processor_count == 132
    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.device(x.device), torch.cuda.stream(side):
        assert torch.cuda.current_stream() == side != torch.cuda.default_stream()
        torch.manual_seed(0)
        y = copy(x, torch.zeros(3).to(x.device, non_blocking=True))
    side.synchronize()
    torch.testing.assert_close(y, x)
    torch.testing.assert_close(y.cpu(), torch.tensor(x.tolist()))


def test_a_wrapper_may_size_its_work_by_the_gpu():
    with assay.simulate("ada", needs_kernel=False):
        gpu = torch.cuda.get_device_properties()
        assert (gpu.max_threads_per_multi_processor, gpu.total_memory) == (1536, 24 << 30)
        assert torch.cuda.mem_get_info()[1] == gpu.total_memory > gpu.L2_cache_size
    driver = triton.runtime.driver.active
    assert driver.utils.get_device_properties(0)["mem_bus_width"] == gpu.memory_bus_width
    assert driver.get_device_interface() is torch.get_device_module() is torch.cuda
    assert not hasattr(gpu, "gcnArchName")
    with pytest.raises(assay.NotChecked, match="no property 'pci_bus_id'"):
        _ = gpu.pci_bus_id


@pytest.mark.skipif(torch.__version__ < "2.8", reason="this PyTorch is too old")
def test_guards_and_ranges_of_a_profiler():
    guard = torch.accelerator.device_index(torch.accelerator.current_device_index())
    x = torch.arange(3.0, device=torch.accelerator.current_accelerator())
    with guard, torch.cuda._DeviceGuard(0), torch.cuda.nvtx.range("outer"):
        y = torch.cuda.nvtx.range("inner")(wrapper)(x)
    torch.accelerator.synchronize()
    assert torch.accelerator.is_available()
    assert torch.accelerator.current_stream() == torch.cuda.current_stream()
    assert torch.equal(y, x)


def test_timing_is_refused():
    with pytest.raises(assay.NotChecked, match="cannot time"):
        triton.testing.do_bench(lambda: None)
    with pytest.raises(assay.NotChecked, match="cannot time"):
        torch.cuda.Event(enable_timing=True).elapsed_time(torch.cuda.Event(enable_timing=True))


def test_a_move_to_or_from_the_gpu_is_a_copy_and_no_other_is():
    host = torch.zeros(2)
    device = host.cuda()
    before = device.cpu()
    copy(torch.ones(2), device.to("cuda").cuda())
    assert (host.tolist(), before.tolist(), device.tolist()) == ([0, 0], [0, 0], [1, 1])
    assert not (before + 1).is_cuda
    derived = device + 1
    assert derived.cuda() is derived


def test_modules_and_a_default_device():
    layer = torch.nn.Linear(2, 2).to("cuda").half()
    with torch.device("cuda"):
        assert layer(torch.ones(2, dtype=torch.float16)).is_cuda
    torch.set_default_device("cuda")
    try:
        assert torch.ones(1).is_cuda
    finally:
        torch.set_default_device(None)


def test_a_test_may_patch_an_answer(monkeypatch):
    with monkeypatch.context() as patches:
        patches.setattr(torch.cuda, "device_count", lambda: 8)
        assert torch.cuda.device_count() == 8
    with mock.patch("torch.cuda.device_count", return_value=4):
        assert torch.cuda.device_count() == 4
    assert torch.cuda.device_count() == 1


def test_a_generator_for_the_gpu():
    draws = [
        torch.rand(2, device="cuda", generator=torch.Generator(device="cuda").manual_seed(1))
        for _ in range(2)
    ]
    assert torch.equal(*draws)


def wrapper(x: torch.Tensor) -> torch.Tensor:
    assert x.is_cuda
    return copy(x, torch.empty(len(x), device="cuda"))


class Differentiable(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        return wrapper(x)


@pytest.mark.skipif(not hasattr(torch.library, "get_kernel"), reason="this PyTorch is too old")
def test_wrappers_behind_pytorchs_dispatcher():
    custom = torch.library.custom_op("tests::custom", wrapper, mutates_args=(), device_types="cuda")
    library = torch.library.Library("tests", "FRAGMENT")
    library.define("plain(Tensor x) -> Tensor")
    library.impl("plain", wrapper, "CUDA")
    x = torch.arange(3.0)
    for call in (custom, torch.ops.tests.custom, torch.ops.tests.plain, Differentiable.apply):
        with torch.inference_mode():
            assert torch.equal(call(x), x)
        assert torch.equal(call(x), x)


def test_a_compiled_wrapper_runs_as_written():
    x = torch.arange(3.0)
    assert torch.equal(torch.compile(wrapper)(x), x)
