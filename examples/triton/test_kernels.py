"""Each kernel passes, and a fault that is planted in it is caught.

A number of cases makes a run the same on every machine. `--assay-seconds 300` searches further.
"""

import functools

import descriptors
import dot
import fp8
import moe
import pytest
import w4a16

import assay

CASES = 72
"""Enough for the small, the ragged and the long sizes, but not for those of a decoder."""


def fuzz_w4a16(module):
    computes = {"format": "gptq", "checkpoint_format": "gptq_v2", "bits": 4, "group": 128}
    return assay.fuzz(
        module.w4a16_gemv,
        computes | {"dtype": "f16"},
        requires="K % 128 == 0 && N % 16 == 0",
        cases=CASES,
    )


def test_w4a16():
    assert fuzz_w4a16(w4a16).choices == 2


def test_w4a16_that_loses_the_remainder_of_its_split(plant):
    with pytest.raises(assay.Fault) as caught:
        fuzz_w4a16(plant(w4a16, "tl.cdiv(tl.cdiv(K, BLOCK_K), SPLIT)", "K // BLOCK_K // SPLIT"))
    assert (caught.value.kind, caught.value.K) == ("wrong-result", 128)
    assert "SPLIT=4" in caught.value.choice


def fuzz_dot(module, rows):
    return assay.fuzz(
        lambda x, weight: module.matmul(x, weight.T, rows),
        {"format": "dense", "dtype": "f16"},
        requires="K % 16 == 0",
        limits={"M": 256},
        cases=CASES,
    )


@pytest.mark.parametrize("rows", [16, 64])
def test_dot(rows):
    fuzz_dot(dot, rows)


def test_dot_of_16_rows_that_reads_past_k(plant):
    with pytest.raises(assay.Fault, match=r"dot.py:\d+\n +right = tl.load") as caught:
        fuzz_dot(plant(dot, "(down < K) & (n < N)", "n < N"), 16)
    assert (caught.value.kind, caught.value.K) == ("out-of-bounds", 16)


def test_dot_of_64_rows_that_leaves_out_the_last_tile(plant):
    with pytest.raises(assay.Fault) as caught:
        fuzz_dot(plant(dot, "triton.cdiv(M, rows)", "max(M // rows, 1)"), 64)
    assert (caught.value.kind, caught.value.M) == ("unwritten-output", 65)


def fuzz_descriptors(module):
    computes = {"format": "dense", "dtype": "bf16"}
    return assay.fuzz(module.linear, computes, requires="K % 8 == 0 && N % 8 == 0", cases=CASES)


def test_descriptors():
    fuzz_descriptors(descriptors)


def test_descriptor_that_is_larger_than_its_tensor(plant):
    with pytest.raises(assay.Fault, match=r"descriptors.py:\d+\n +out.store") as caught:
        fuzz_descriptors(plant(descriptors, "(y, [M, N]", "(y, [m + BLOCK_M, N]"))
    assert (caught.value.kind, caught.value.M) == ("out-of-bounds", 1)


FP8 = {"format": "fp8", "group": 128, "group_rows": 128, "dtype": "bf16", "scale_dtype": "f32"}


def fuzz_fp8(module):
    computes = FP8 | {"x_format": "fp8", "x_group": 128}
    return assay.fuzz(module.fp8_matmul, computes, requires="K % 128 == 0", cases=CASES)


def test_fp8():
    fuzz_fp8(fp8)


def test_fp8_with_64_rows_whose_sums_keep_fewer_bits():
    contract = {"sums": "f22", "depth": "128 + K / 128"}
    assay.fuzz(
        functools.partial(fp8.fp8_matmul, rows=64),
        FP8 | {"x_format": "fp8", "x_group": 128} | contract,
        requires="K % 128 == 0",
        cases=CASES,
    )


def test_fp8_that_quantizes_x_itself():
    computes = FP8 | {"activations": "e4m3", "activation_group": 128, "non_finite": "any"}
    report = assay.fuzz(fp8.fp8_linear, computes, requires="K % 128 == 0", cases=CASES)
    assert report.kernels.keys() == {"quantize_kernel", "fp8_kernel"}


def test_fp8_that_finds_the_scales_of_the_wrong_block(plant):
    with pytest.raises(assay.Fault) as caught:
        fuzz_fp8(plant(fp8, "n // GROUP * groups + group", "n // GROUP + group"))
    assert (caught.value.kind, caught.value.K, caught.value.N) == ("wrong-result", 256, 129)


def fuzz_moe(module):
    computes = {"format": "dense", "dtype": "bf16", "batch": "gather"}
    return assay.fuzz(module.fused_moe, computes, requires="K % 16 == 0", cases=CASES)


def test_moe():
    fuzz_moe(moe)


def test_moe_that_gathers_its_padding(plant):
    with pytest.raises(assay.Fault, match=r"moe.py:\d+\n +left = tl.load") as caught:
        fuzz_moe(plant(moe, "(m < ROWS) & (k[None, :] < K)", "k[None, :] < K"))
    assert caught.value.kind == "out-of-bounds"
