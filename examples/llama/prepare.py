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
QUANTIZED |= {"iq3_s": 21, "iq2_s": 22, "iq4_xs": 23}
IQ1_M = 29
# It is built with -use_fast_math.
EVERY = {"x_dtype": "f32", "y_dtype": "f32", "subnormals": "flushed", "non_finite": "any"}
# With a dtype of f16, a weight's two scales may be multiplied in fp16, as on tensor cores.
INT8 = {"dtype": "f16", "activations": "int8", "activation_group": 32, "activation_scales": "f16"}
# cuBLAS is asked for sums in fp16, and for a result in the weights' type.
HALF = {"dtype": "f16", "activations": "f16", "sums": "f16"}
FLOATS = {
    "f32": (0, {"dtype": "f32", "activations": "tf32"}),
    "f16": (1, HALF),
    "bf16": (30, {"dtype": "bf16", "activations": "bf16", "sums": "bf16"}),
}


def describe(
    out: Path, name: str, number: int, computes: dict[str, Any], requires: str = "1"
) -> None:
    for operation, batch in (("mul_mat", "none"), ("mul_mat_id", "gather")):
        experts = "u64:0" if batch == "none" else "rhs_indices"
        file = {
            "library": "../../mul_mat.so",
            "call": "mul_mat",
            "returns": "status",
            "computes": EVERY | computes | {"batch": batch},
            "requires": requires,
            "limits": {"M": 32, "K": 4096, "N": 1024},
            "args": ["x", "weight", experts, "y", *(f"i32:{size}" for size in (number, *"MKNBE"))],
        }
        folder = out / operation / name
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "kernel.json").write_text(json.dumps(file, indent=2) + "\n")


def main(llama: Path, out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    source = Path(__file__).with_name("mul_mat.cpp")
    paths = [f"-I{llama}/include", f"-L{llama}/lib", f"-Wl,-rpath,{llama}/lib"]
    build = ["g++", "-g", "-shared", "-fPIC", str(source), "-o", str(out / "mul_mat.so")]
    subprocess.run([*build, *paths, "-lggml-cuda", "-lggml-base"], check=True)
    for name, number in QUANTIZED.items():
        # These two multiply the scales of x and of the weights in fp16.
        sums = "f16" if name in ("q4_1", "q5_1") else "f32"
        describe(out, name, number, INT8 | {"format": name, "sums": sums})
    describe(out, "iq1_m", IQ1_M, INT8 | {"format": "iq1_m"}, "M <= 8")
    describe(out, "iq1_m-cublas", IQ1_M, HALF | {"format": "iq1_m"}, "M > 8")
    for name, (number, computes) in FLOATS.items():
        describe(out, name, number, computes | {"format": "dense"})


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
