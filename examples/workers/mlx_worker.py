"""MLX's quantized products on its default device. Needs mlx and ml_dtypes."""

from typing import Any

import ml_dtypes
import mlx.core as mx
import numpy as np
from numpy.typing import NDArray

import assay

TYPES = ["f32", "f16", "bf16"]
COMPUTES: list[dict[str, Any]] = [
    {"format": "affine", "dtype": TYPES, "bits": [2, 3, 4, 5, 6, 8], "group": [32, 64, 128]},
    {"format": ["mxfp4", "mxfp8", "nvfp4"], "dtype": TYPES},
]


def to_mlx(array: NDArray[Any]) -> Any:
    if array.dtype == ml_dtypes.bfloat16:
        return mx.array(array.view(np.uint16)).view(mx.bfloat16)
    return mx.array(array)


def quantized_matmul(
    x: NDArray[Any], format: str, bits: int, group: int, **weights: NDArray[Any]
) -> NDArray[Any]:
    parts = [to_mlx(weights[name]) for name in ("weight", "scales", "biases") if name in weights]
    y = mx.quantized_matmul(to_mlx(x), *parts, group_size=group, bits=bits, mode=format)
    return np.array(y.view(mx.uint8)).view(x.dtype)


if __name__ == "__main__":
    assay.worker(quantized_matmul, COMPUTES, name=f"mlx {mx.__version__}")
