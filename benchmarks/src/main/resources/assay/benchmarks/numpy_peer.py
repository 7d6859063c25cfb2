"""Dequantizes 4-bit MatMulNBits weights and multiplies in float64, once for each line on stdin."""

import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray


def nibbles(packed: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Each byte's low half, then its high half."""
    halves = np.empty((*packed.shape[:-1], packed.shape[-1] * 2), np.uint8)
    halves[..., 0::2] = packed & 15
    halves[..., 1::2] = packed >> 4
    return halves


def main() -> None:
    folder = Path(sys.argv[1])
    x, codes, scales, zero_points = (
        np.load(folder / f"{name}.npy") for name in ("x", "codes", "scales", "zero_points")
    )
    for _ in sys.stdin:
        weights = nibbles(codes).astype(np.float64)
        weights -= nibbles(zero_points)[:, :, None]
        weights *= scales[:, :, None]
        y = x.astype(np.float64) @ weights.reshape(len(weights), -1).T
        print(float(y.flat[0]), flush=True)


if __name__ == "__main__":
    main()
