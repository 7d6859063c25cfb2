"""llama.cpp's CPU backend: MUL_MAT and MUL_MAT_ID in every type that it multiplies.

Usage: ggml_worker.py LIBRARY_FOLDER, the folder that holds libggml-base.so and libggml-cpu.so.
"""

import ctypes
import sys
from ctypes import c_bool, c_char_p, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import assay

# ggml quantizes x to each type's `vec_dot_type`: q8_0 or q8_1 for these, and q8_K for the rest.
IN_32 = ["q1_0", "q4_0", "q4_1", "q5_0", "q5_1", "q8_0", "iq4_nl", "gguf-mxfp4", "gguf-nvfp4"]
IN_256 = ["q2_k", "q3_k", "q4_k", "q5_k", "q6_k", "tq1_0", "tq2_0", "iq4_xs"]
IN_256 += ["iq1_s", "iq1_m", "iq2_xxs", "iq2_xs", "iq2_s", "iq3_xxs", "iq3_s"]
ANY: dict[str, Any] = {"dtype": "f32", "batch": ["none", "gather"]}
INT8 = ANY | {"activations": "int8", "non_finite": "any"}
COMPUTES: list[dict[str, Any]] = [
    ANY | {"format": "dense"},
    ANY | {"format": "dense", "weight_dtype": "f16", "activations": "f16"},
    ANY | {"format": "dense", "weight_dtype": "bf16", "activations": "bf16"},
    INT8 | {"format": IN_32, "activation_group": 32, "activation_scales": "f16"},
    INT8 | {"format": IN_256, "activation_group": 256},
]
THREADS = 1
SPARE_BYTES = 1 << 24
Array = NDArray[Any]


class InitParams(ctypes.Structure):
    _fields_ = (("mem_size", c_size_t), ("mem_buffer", c_void_p), ("no_alloc", c_bool))


base, cpu = (ctypes.CDLL(str(Path(sys.argv[1], f"libggml-{name}.so"))) for name in ("base", "cpu"))
SIGNATURES: list[tuple[Any, Any, list[Any]]] = [
    (base.ggml_init, c_void_p, [InitParams]),
    (base.ggml_free, None, [c_void_p]),
    (base.ggml_type_name, c_char_p, [c_int]),
    (base.ggml_new_tensor_3d, c_void_p, [c_void_p, c_int, c_int64, c_int64, c_int64]),
    (base.ggml_get_data, c_void_p, [c_void_p]),
    (base.ggml_mul_mat, c_void_p, [c_void_p] * 3),
    (base.ggml_mul_mat_id, c_void_p, [c_void_p] * 4),
    (base.ggml_new_graph, c_void_p, [c_void_p]),
    (base.ggml_build_forward_expand, None, [c_void_p] * 2),
    (cpu.ggml_graph_compute_with_ctx, c_int, [c_void_p, c_void_p, c_int]),
]
for function, result, parameters in SIGNATURES:
    function.restype, function.argtypes = result, parameters
TYPES = {(base.ggml_type_name(number) or b"").decode().lower(): number for number in range(42)}


def tensor(context: int, kind: str, sizes: tuple[int, int, int], values: Array) -> int:
    made: int = base.ggml_new_tensor_3d(context, TYPES[kind], *sizes)
    stored = np.ascontiguousarray(values)
    ctypes.memmove(base.ggml_get_data(made), stored.ctypes.data, stored.nbytes)
    return made


def multiply(
    x: Array, weight: Array, format: str, N: int, rhs_indices: Array | None = None
) -> Array:
    floats = {"float32": "f32", "float16": "f16", "bfloat16": "bf16"}
    kind = floats[weight.dtype.name] if format == "dense" else format.removeprefix("gguf-")
    y = np.empty((*x.shape[:-1], N), np.float32)
    rows, k = x.size // x.shape[-1], x.shape[-1]
    experts = 1 if rhs_indices is None else len(weight)
    size = weight.nbytes + 3 * x.nbytes + y.nbytes + 16 * rows * experts + SPARE_BYTES
    context = base.ggml_init(InitParams(size, None, False))
    weights = tensor(context, kind, (k, N, experts), weight)
    if rhs_indices is None:
        out = base.ggml_mul_mat(context, weights, tensor(context, "f32", (k, rows, 1), x))
    else:
        # Each row of x is a token that uses one expert.
        ids = tensor(context, "i32", (1, rows, 1), np.repeat(rhs_indices, x.shape[1]))
        out = base.ggml_mul_mat_id(context, weights, tensor(context, "f32", (k, 1, rows), x), ids)
    graph = base.ggml_new_graph(context)
    base.ggml_build_forward_expand(graph, out)
    status = cpu.ggml_graph_compute_with_ctx(context, graph, THREADS)
    ctypes.memmove(y.ctypes.data, base.ggml_get_data(out), y.nbytes)
    base.ggml_free(context)
    if status != 0:
        raise RuntimeError(f"ggml's status is {status}")
    return y


if __name__ == "__main__":
    assay.worker(multiply, COMPUTES, arrays="numpy", name="llama.cpp's CPU backend")
