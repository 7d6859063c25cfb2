"""MLX's quantized products on its default device. Needs mlx."""

from typing import Any

import mlx.core as mx
from protocol import Call, serve

TYPES = ["f32", "f16", "bf16"]
COMPUTES: list[dict[str, Any]] = [
    {"format": "affine", "dtype": TYPES, "bits": [2, 3, 4, 5, 6, 8], "group": [32, 64, 128]},
    {"format": ["mxfp4", "mxfp8", "nvfp4"], "dtype": TYPES},
]


def answer(call: Call) -> None:
    case = mx.load(call["case"])
    y = mx.quantized_matmul(
        case["x"],
        case["weight"],
        case["scales"],
        case.get("biases"),
        group_size=call["group"],
        bits=call["bits"],
        mode=call["format"],
    )
    mx.save_safetensors(call["answer"], {"y": y})


if __name__ == "__main__":
    serve(f"mlx {mx.__version__}", COMPUTES, answer)
