import numpy as np
import pytest
import torch
from kernels import DENSE, reference

import assay


def draw(*shape):
    return torch.randn(*shape, generator=torch.Generator().manual_seed(sum(shape))).half()


X, WEIGHT = draw(3, 64), draw(5, 64)
Y = reference(X, WEIGHT)


def test_a_right_output_passes_in_either_library_and_any_layout():
    assert 0 < assay.judge(Y, DENSE, x=X, weight=WEIGHT.T.contiguous().T) <= 1
    assert assay.judge(Y.numpy(), DENSE, x=np.asfortranarray(X), weight=WEIGHT.numpy()) <= 1


def test_one_wrong_output_fails():
    y = Y.clone()
    y[2, 4] += 0.25
    with pytest.raises(assay.Fault, match=r"\[2, 4\]") as caught:
        assay.judge(y, DENSE, x=X, weight=WEIGHT)
    assert (caught.value.M, caught.value.K, caught.value.N) == (3, 64, 5)


def test_packed_weights_a_bias_and_a_gather():
    computes = {"format": "affine", "dtype": "f16", "bits": 8, "group": 32, "batch": "gather"}
    codes = (draw(2, 5, 64).abs() * 50).to(torch.uint8)
    scales, biases, x, bias = draw(2, 5, 2) / 64, draw(2, 5, 2) / 8, draw(3, 1, 64), draw(5)
    spread = [each.double().repeat_interleave(32, -1) for each in (scales, biases)]
    experts = torch.tensor([1, 1, 0])
    y = x.double() @ (codes * spread[0] + spread[1])[experts].mT + bias
    buffers = {"x": x, "weight": codes.view(torch.int32), "scales": scales, "biases": biases}
    computes["bias"] = True
    assay.judge(y.half(), computes, **buffers, bias=bias, rhs_indices=experts)
    with pytest.raises(assay.Fault):
        assay.judge(y.half(), computes, **buffers, bias=bias, rhs_indices=1 - experts)


def test_zeros_show_nothing():
    with pytest.raises(assay.NotChecked, match="zeros would pass"):
        assay.judge(Y * 0, DENSE, x=X * 0, weight=WEIGHT)


@pytest.mark.parametrize(
    ("y", "buffers", "words"),
    [
        (Y, {"x": X}, "needs the buffer 'weight'"),
        (Y, {"x": X, "weight": WEIGHT.T}, r"must be \[5, 64\]"),
        (Y, {"x": X.float(), "weight": WEIGHT}, "x is f32"),
        (Y, {"x": X, "weight": WEIGHT, "bias": X}, "has no buffer"),
        (Y[:2], {"x": X, "weight": WEIGHT}, r"not f16 \[3, 5\]"),
    ],
)
def test_buffers_that_do_not_fit(y, buffers, words):
    with pytest.raises(ValueError, match=words):
        assay.judge(y, DENSE, **buffers)
