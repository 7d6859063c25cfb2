import contextlib

import pytest
import torch
import triton
import triton.language as tl
from kernels import copy, copy_kernel, launcher, reference, tuned

import assay


def finding(*arguments, **options):
    with pytest.raises(assay.Fault) as caught, assay.simulate():
        copy(*arguments, **options)
    return caught.value


def test_launches_follow_each_other_and_pytorch():
    with assay.simulate() as simulation:
        middle = copy(torch.arange(5.0), torch.empty(5))
        last = copy(middle.mul_(2), torch.empty(5))
    assert last.tolist() == [0, 2, 4, 6, 8]
    assert simulation.kernels == {"copy_kernel": 2}


def test_a_finding_names_the_argument_and_the_python_line():
    fault = finding(torch.ones(4), torch.empty(8), 5)
    assert (fault.kind, fault.M) == ("out-of-bounds", None)
    assert "offset 16 of 'source', which has 16 bytes" in str(fault)
    assert "kernels.py:13\n      values = tl.load(source" in str(fault)
    assert "in copy_kernel, launched at " in str(fault)


def test_views_keep_their_strides_and_the_rest_of_their_storage():
    table = torch.arange(24, dtype=torch.float16).view(6, 4)
    expected = table.clone()
    expected[:, 1] = expected[:, 3]
    with assay.simulate():
        copy(table[:, 3], table[:, 1])
        spread = copy(table[2, 3].expand(3), torch.empty(3, dtype=torch.float16))
    assert torch.equal(table, expected)
    assert spread.tolist() == [11] * 3


@pytest.mark.parametrize(
    ("source", "target", "count", "steps", "kind"),
    [
        (slice(0, 4), slice(8, 16), 5, (1, 1), "out-of-bounds"),
        (slice(0, 8), slice(8, 12), 5, (1, 1), "out-of-bounds"),
        (slice(0, 8), slice(9, 12), 2, (1, -1), "out-of-bounds"),
        (slice(0, 8, 2), slice(8, 16), 4, (1, 1), "undefined-value"),
        (slice(0, 8), slice(8, 16, 2), 4, (1, 1), "out-of-bounds"),
    ],
    ids=["read past", "write past", "write before", "read between", "write between"],
)
def test_the_rest_of_a_views_storage_is_not_the_kernels(source, target, count, steps, kind):
    storage = torch.zeros(32)
    fault = finding(storage[source], storage[target], count, steps)
    assert fault.kind == kind
    assert "is a view" in str(fault)
    assert ("tl.load(source" if "'source'" in str(fault) else "tl.store(target") in str(fault)


def test_a_view_is_as_misaligned_as_on_a_gpu():
    @triton.jit
    def assumes_alignment(x):
        at = tl.arange(0, 128)
        tl.store(tl.multiple_of(x + at, 16), at)

    with pytest.raises(assay.Fault, match=r"^misaligned"), assay.simulate():
        assumes_alignment[(1,)](torch.zeros(129)[1:], num_warps=1)


@pytest.mark.parametrize("dtype", [torch.float16, torch.float32, torch.int32, torch.uint8])
def test_empty_memory_is_unwritten_until_something_writes_it(dtype):
    with assay.simulate():
        source, target = torch.empty(32, dtype=dtype), torch.empty(32, dtype=dtype)
        source[:8] = 1
        copy(source[:8], source[8:16])
        assert copy(source, target, 16)[:16].tolist() == [1] * 16
        with pytest.raises(assay.Fault, match=r"(?s)^undefined-value.*'source'"):
            copy(source, target, 17)


@pytest.mark.parametrize(
    "allocate",
    [
        lambda x: x.new(8),
        lambda x: x.new(torch.Size([8])),
        lambda x: x.resize_(8),
        lambda x: x.resize_as_(torch.ones(8)),
    ],
    ids=["new", "new with a shape", "resize", "resize as"],
)
def test_older_ways_to_allocate_leave_memory_unwritten(allocate):
    with assay.simulate():
        source = allocate(torch.ones(4))
        with pytest.raises(assay.Fault, match=r"^undefined-value"):
            copy(source[4:], torch.empty(4))


def test_data_that_is_given_or_kept_is_written():
    with assay.simulate():
        kept = torch.ones(1).new([2, 3]).resize_(8)
        assert copy(kept, torch.empty(2), 2).tolist() == [2, 3]


def test_a_grid_is_whole_numbers():
    with pytest.raises(TypeError, match="'float'"), assay.simulate():
        copy_kernel[(64 / 64,)](torch.ones(1), torch.empty(1), 1, 1, 1)


def test_any_two_bytes_may_be_written_among_packed_codes():
    codes = torch.tensor([0xF5, 0x7F, 1, 2] * 4, dtype=torch.uint8)
    with assay.simulate():
        source = torch.empty_like(codes).copy_(codes)
        assert torch.equal(copy(source, torch.empty_like(codes)), codes)


def test_every_kind_of_argument_arrives():
    @triton.jit
    def gather(out, small, large, number, flag, nothing, pair, wide: tl.float64):
        tl.store(out, small + large)
        tl.store(out + 1, number)
        tl.store(out + 2, flag)
        tl.store(out + 3, tl.load(pair[0]) * pair[1])
        tl.store(out + 4, wide)

    out = torch.zeros(5, dtype=torch.float64)
    with assay.simulate():
        gather[(1,)](out, -3, 1 << 40, 0.5, True, None, (torch.ones(1), 7), 0.1)
        gather[(0,)](out, 0, 0, 0.0, False, None, (torch.ones(1), 7), 0.0)
    assert out.tolist() == [(1 << 40) - 3, 0.5, 1, 7, 0.1]


def test_a_kernel_prints(capsys):
    @triton.jit
    def chatty():
        tl.device_print("number", tl.arange(0, 32) * 3)

    with assay.simulate():
        chatty[(1,)](num_warps=1)
    assert "number: 93" in capsys.readouterr().out


def test_each_choice_is_checked_and_one_takes_effect():
    x, weight = torch.ones(1, 8, dtype=torch.float16), torch.ones(2, 8, dtype=torch.float16)
    with assay.simulate():
        y = launcher(tuned({"BLOCK": 32}, {"BLOCK": 64}))(x, weight)
    assert torch.equal(y, reference(x, weight))
    with pytest.raises(assay.Fault, match="out-of-bounds") as caught, assay.simulate():
        launcher(tuned({"BLOCK": 32}, {"BLOCK": 32, "SHORT": -1}, {"BLOCK": 64}))(x, weight)
    assert "SHORT=-1" in caught.value.choice


def test_a_block_that_launches_nothing_has_checked_nothing():
    with pytest.raises(assay.NotChecked, match="no Triton kernel"), assay.simulate():
        torch.ones(2) @ torch.ones(2)


def test_a_wrapper_cannot_swallow_a_finding():
    def forgiving():
        with contextlib.suppress(Exception):
            copy(torch.ones(4), torch.empty(8), 5)

    with pytest.raises(assay.Fault), assay.simulate():
        forgiving()


def test_a_launch_that_is_too_large_is_refused_and_a_long_one_runs():
    @triton.jit
    def count(out, steps):
        total = 0
        for i in range(steps):
            total = total * 3 + i
        tl.store(out + tl.program_id(0), total)

    out = torch.zeros(1 << 20, dtype=torch.int32)
    with assay.simulate():
        with pytest.raises(assay.NotChecked, match="would take about"):
            count[(1 << 20,)](out, 10_000, num_warps=1)
        count[(500,)](out, 10_000, num_warps=1)
    assert out[0] != 0
    assert (out[:500] == out[0]).all()
    with pytest.raises(assay.NotChecked, match="may never end"), assay.simulate(steps=1000):
        count[(1,)](out, 10_000, num_warps=1)


def test_a_table_of_pointers_is_no_false_alarm():
    with pytest.raises(assay.NotChecked, match="'source' of copy_kernel holds"), assay.simulate():
        table = torch.tensor([torch.ones(1).data_ptr()], device="cuda")
        copy(table, torch.empty_like(table))


def test_the_interpreter_is_no_simulation(monkeypatch):
    monkeypatch.setenv("TRITON_INTERPRET", "1")
    with pytest.raises(assay.NotChecked, match="TRITON_INTERPRET"), assay.simulate():
        pass


@pytest.mark.parametrize(("device", "target"), [("a100", "sm_80"), ("ada", "sm_89")])
def test_the_device_decides_what_triton_compiles_for(device, target):
    with assay.simulate(device):
        compiled = copy_kernel[(1,)](torch.ones(1), torch.empty(1), 1, 1, 1)
        assert "sm_{}{}".format(*torch.cuda.get_device_capability()) == target
    assert f".target {target}" in compiled.asm["ptx"]
