#!/usr/bin/env python3
"""Builds mul_mat.cpp against a CUDA build of llama.cpp, and writes a kernel.json for each type.

Usage: prepare.py LLAMA OUT, where LLAMA holds include/ and lib/. Then run `assay fuzz OUT`.
"""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

# Assay's names, and the numbers of ggml_type.
QUANTIZED = {"q4_0": 2, "q4_1": 3, "q5_0": 6, "q5_1": 7, "q8_0": 8, "gguf-mxfp4": 39}
QUANTIZED |= {"q2_k": 10, "q3_k": 11, "q4_k": 12, "q5_k": 13, "q6_k": 14}
QUANTIZED |= {"iq2_xxs": 16, "iq2_xs": 17, "iq3_xxs": 18, "iq1_s": 19, "iq4_nl": 20}
QUANTIZED |= {"iq3_s": 21, "iq2_s": 22, "iq4_xs": 23, "iq1_m": 29}
FLOATS = {"f32": 0, "f16": 1, "bf16": 30}
EVERY = {"x_dtype": "f32", "y_dtype": "f32", "batch": ["none", "gather"]}
# It is built with -use_fast_math.
EVERY |= {"subnormals": "flushed", "non_finite": "any"}
# With a dtype of f16, scales may be multiplied together in fp16, as the tensor-core kernels do.
INT8 = {"dtype": "f16", "activations": "int8", "activation_group": 32, "activation_scales": "f16"}


def describe(folder: Path, number: int, computes: dict[str, Any]) -> None:
    sizes = [f"i32:{size}" for size in (number, *"MKNBE")]
    file = {
        "library": "../mul_mat.so",
        "call": "mul_mat",
        "returns": "status",
        "computes": EVERY | computes,
        "limits": {"M": 32, "K": 4096, "N": 1024},
        "args": ["x", "weight", "rhs_indices", "y", *sizes],
    }
    folder.mkdir(exist_ok=True)
    (folder / "kernel.json").write_text(json.dumps(file, indent=2) + "\n")


def main(llama: Path, out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    source = Path(__file__).with_name("mul_mat.cpp")
    paths = [f"-I{llama}/include", f"-L{llama}/lib", f"-Wl,-rpath,{llama}/lib"]
    build = ["g++", "-g", "-shared", "-fPIC", str(source), "-o", str(out / "mul_mat.so")]
    subprocess.run([*build, *paths, "-lggml-cuda", "-lggml-base"], check=True)
    for name, number in QUANTIZED.items():
        describe(out / name, number, INT8 | {"format": name})
    for name, number in FLOATS.items():
        activations = "tf32" if name == "f32" else name
        describe(out / name, number, {"format": "dense", "dtype": name, "activations": activations})


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
