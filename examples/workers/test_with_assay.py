"""Two libraries' products from pytest, in its own process: `pytest examples/workers`."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest

import assay


def is_right(function: Callable[..., Any], computes: dict[str, Any], out: Path) -> bool:
    """A seed and a number of cases make the run the same on every machine."""
    try:
        assay.fuzz(function, computes, seed=1, cases=300, out=out)
    except assay.Fault:
        return False
    return True


@pytest.mark.parametrize(
    ("group", "zero_points", "right"),
    [
        (32, "none", True),
        (512, "none", False),
        (32, "packed", False),  # With g_idx, they are ignored.
    ],
)
def test_onnxruntime(tmp_path: Path, group: int, zero_points: str, right: bool) -> None:
    if pytest.importorskip("onnxruntime").__version__ != "1.26.0":
        pytest.skip("these are the verdicts of onnxruntime 1.26.0")
    from onnxruntime_worker import COMPUTES, matmul_nbits

    computes = COMPUTES | {"bits": 4, "group": group, "zero_points": zero_points}
    assert is_right(matmul_nbits, computes, tmp_path) == right


@pytest.mark.skipif(sys.platform == "darwin", reason="MLX sums in fp32 on Apple hardware")
@pytest.mark.parametrize(("sums", "right"), [("f32", False), ("f16", True)])
def test_mlx_sums_in_fp16_on_the_cpu(tmp_path: Path, sums: str, right: bool) -> None:
    pytest.importorskip("mlx.core")
    from mlx_worker import COMPUTES, quantized_matmul

    computes = COMPUTES[0] | {"dtype": "f16", "sums": sums}
    assert is_right(quantized_matmul, computes, tmp_path) == right
