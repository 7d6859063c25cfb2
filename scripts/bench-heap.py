#!/usr/bin/env python3
"""Generates a 4-bit mlx-lm model of over 4 GiB, and verifies it in a 512 MB heap."""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ASSAY = Path(__file__).resolve().parent.parent / "assay"
LAYERS, K, N, GROUP = 13, 4096, 151_936, 64
CHUNK = 1 << 20


def write_model(folder: Path) -> Path:
    """Each tensor repeats one chunk: random codes, scales near 0.008 and biases near -0.06."""
    parts = {
        "weight": ("U32", K // 8, 4, random.Random(1).randbytes(CHUNK)),
        "scales": ("F16", K // GROUP, 2, b"\x19\x20" * (CHUNK // 2)),
        "biases": ("F16", K // GROUP, 2, b"\xae\xab" * (CHUNK // 2)),
    }
    header, contents, end = {}, [], 0
    for layer in range(LAYERS):
        for name, (dtype, width, item, chunk) in parts.items():
            size = N * width * item
            header[f"model.layers.{layer}.mlp.up_proj.{name}"] = {
                "dtype": dtype,
                "shape": [N, width],
                "data_offsets": [end, end + size],
            }
            contents.append((chunk, size))
            end += size
    quantization = {"group_size": GROUP, "bits": 4}
    (folder / "config.json").write_text(json.dumps({"quantization": quantization}))
    text = json.dumps(header).encode()
    path = folder / "model.safetensors"
    with path.open("wb") as file:
        file.write(len(text).to_bytes(8, "little") + text)
        for chunk, size in contents:
            for start in range(0, size, CHUNK):
                file.write(chunk[: size - start])
    return path


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        size = write_model(Path(folder)).stat().st_size
        start = time.monotonic()
        environment = {**os.environ, "ASSAY_OPTS": "-Xmx512m"}
        done = subprocess.run([ASSAY, "verify", folder, "--m", "1"], env=environment, check=False)
        print(f"{size / 1e9:.2f} GB in {time.monotonic() - start:.0f} s, exit {done.returncode}")
        return done.returncode


if __name__ == "__main__":
    sys.exit(main())
