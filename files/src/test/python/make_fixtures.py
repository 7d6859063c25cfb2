"""Writes files/src/test/resources/{onnx,quantizer} with onnx 1.22 and ONNX Runtime 1.26.

Every stored output is ONNX Runtime's own, from its CPU provider with optimisations off.
"""

import json
import shutil
import struct
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime  # type: ignore[import-untyped]
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper
from onnx.helper import make_node as node
from onnxruntime.capi import _pybind_state as native  # type: ignore[import-untyped]

Array = NDArray[Any]
RESOURCES = Path(__file__).resolve().parent.parent / "resources"
MICROSOFT = "com.microsoft"
OPSETS = [helper.make_opsetid(name, n) for name, n in (("", 21), (MICROSOFT, 1), ("local", 1))]
RANDOM = np.random.default_rng(1)


def floats(*shape: int) -> Array:
    return RANDOM.standard_normal(shape).astype(np.float32)


def integers(code: int, low: int, high: int, *shape: int) -> Array:
    return RANDOM.integers(low, high, shape).astype(helper.tensor_dtype_to_np_dtype(code))


def declare(name: str, value: Array) -> onnx.ValueInfoProto:
    code = helper.np_dtype_to_tensor_dtype(value.dtype)
    return helper.make_tensor_value_info(name, code, value.shape)


def case(
    name: str,
    nodes: Sequence[NodeProto],
    constants: Mapping[str, Array],
    *sets: Mapping[str, Array],
    functions: Sequence[onnx.FunctionProto] = (),
) -> None:
    """Writes a test folder whose one output is y."""
    graph = helper.make_graph(
        nodes,
        name,
        [declare(key, value) for key, value in sets[0].items()],
        [onnx.ValueInfoProto(name="y")],
        [numpy_helper.from_array(value, key) for key, value in constants.items()],
    )
    model = helper.make_model(graph, opset_imports=OPSETS, ir_version=10, functions=functions)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    folder = RESOURCES / "onnx" / name
    for number, feeds in enumerate(sets):
        data = folder / f"test_data_set_{number}"
        data.mkdir(parents=True)
        for position, value in enumerate(feeds.values()):
            onnx.save_tensor(numpy_helper.from_array(value), data / f"input_{position}.pb")
        y = session.run(None, feeds)[0]
        onnx.save_tensor(numpy_helper.from_array(y, "y"), data / "output_0.pb")
    onnx.save(model, folder / "model.onnx")


def dense() -> None:
    for name, x, w, c, a, b in (
        ("gemm-row-c", (3, 5), (4, 5), (4,), 0, 1),
        ("gemm-column-c", (5, 3), (5, 4), (3, 1), 1, 0),
        ("gemm-scalar-c", (5, 3), (4, 5), (), 1, 1),
    ):
        gemm = node("Gemm", ["x", "w", "c"], ["y"], alpha=0.5, beta=-2.0, transA=a, transB=b)
        case(name, [gemm], {"w": floats(*w), "c": np.asarray(floats(*c))}, {"x": floats(*x)})
    left = node("Gemm", ["w", "x", "c"], ["y"], transA=1)
    case("gemm-left", [left], {"w": floats(5, 4), "c": floats(3)}, {"x": floats(5, 3)})
    left = node("MatMul", ["w", "x"], ["y"])
    case("matmul-left-batch", [left], {"w": floats(4, 5)}, {"x": floats(2, 5, 3)})
    case("matmul-left-vector", [left], {"w": floats(5)}, {"x": floats(2, 5, 3)})
    case("matmul-left-by-vector", [left], {"w": floats(2, 4, 5)}, {"x": floats(5)})
    plain = node("MatMul", ["x", "w"], ["y"])
    sets = [{"x": floats(2, 1, 3, 5)} for _ in range(2)]
    case("matmul-broadcast", [plain], {"w": floats(3, 5, 4)}, *sets)
    case("matmul-fed", [plain], {}, *[{"x": floats(3, 5), "w": floats(5, 4)} for _ in range(2)])
    flags: dict[str, Any] = {"domain": MICROSOFT, "alpha": 0.25, "transA": 1}
    fused = node("FusedMatMul", ["x", "w"], ["y"], transB=1, **flags)
    case("fused-trans", [fused], {"w": floats(4, 5)}, {"x": floats(2, 5, 3)})
    fused = node("FusedMatMul", ["x", "w"], ["y"], transBatchA=1, transBatchB=1, **flags)
    case("fused-batch", [fused], {"w": floats(6, 2, 3, 4)}, {"x": floats(6, 2, 3, 5)})


def folded() -> None:
    nodes = [
        node("Constant", [], ["shape"], value_ints=[-1, 5]),
        node("Reshape", ["flat", "shape"], ["half"]),
        node("Cast", ["half"], ["wide"], to=TensorProto.FLOAT),
        node("Transpose", ["wide"], ["w"]),
        node("MatMul", ["x", "w"], ["y"]),
    ]
    case("folded", nodes, {"flat": floats(20).astype(np.float16)}, {"x": floats(3, 5)})
    inner = node("Gemm", ["a", "b"], ["c"], name="gemm")
    alpha = onnx.AttributeProto(name="alpha", ref_attr_name="by", type=onnx.AttributeProto.FLOAT)
    inner.attribute.append(alpha)
    linear = helper.make_function("local", "Linear", ["a", "b"], ["c"], [inner], OPSETS, ["by"])
    call = node("Linear", ["x", "w"], ["y"], name="layer", domain="local", by=3.0)
    case("function", [call], {"w": floats(5, 4)}, {"x": floats(3, 5)}, functions=[linear])


def qdq() -> None:
    def write(name: str, parts: Mapping[str, Array], x: Array, *ops: Any, **axes: Any) -> None:
        nodes = [node("DequantizeLinear", list(parts), ["w0"], **axes)]
        for i, (op, attributes) in enumerate(ops):
            nodes.append(node(op, [f"w{i}"], [f"w{i + 1}"], **attributes))
        case(name, [*nodes, node("MatMul", ["x", f"w{len(ops)}"], ["y"])], parts, {"x": x})

    def blocked(code: int, low: int, q: Sequence[int], s: Sequence[int]) -> dict[str, Array]:
        codes, zeros = (integers(code, low, low + 16, *shape) for shape in (q, s))
        return {"q": codes, "s": floats(*s), "z": zeros}

    x = floats(2, 21)
    uint8 = blocked(TensorProto.UINT8, 100, (21, 3), (1,))
    write("qdq-tensor", uint8, x, ("Identity", {}))
    channels = blocked(TensorProto.INT8, -8, (3, 21), (3,))
    write("qdq-channel-transposed", channels, x, ("Transpose", {}), axis=0)
    write("qdq-along-k", blocked(TensorProto.INT8, -8, (21, 3), (21,)), x, axis=0)
    int4 = blocked(TensorProto.INT4, -8, (3, 21), (3, 2))
    write("qdq-blocked-transposed", int4, x, ("Transpose", {}), axis=1, block_size=16)
    uint4 = blocked(TensorProto.UINT4, 0, (21, 2, 3), (2, 2, 3))
    write("qdq-permuted", uint4, x, ("Transpose", {"perm": [1, 0, 2]}), axis=0, block_size=16)
    half = {"q": integers(TensorProto.INT4, -8, 8, 21, 3), "s": floats(2, 3).astype(np.float16)}
    write("qdq-cast-up", half, x, ("Cast", {"to": TensorProto.FLOAT}), axis=0, block_size=16)
    narrow = ("Cast", {"to": TensorProto.FLOAT16})
    write("qdq-cast-down", uint8, x.astype(np.float16), narrow)


def special_weights(k: int, group: int) -> Array:
    """[N, K]: random, zero, constant, one-signed, symmetric, tiny, spiked and tied blocks."""
    w = floats(12, k)
    w[1], w[2], w[3] = 0, 0.75, -3
    w[4], w[5] = np.abs(w[4]), -np.abs(w[5])
    w[6] = np.resize([2, -2, 1], k)
    w[7] *= 1e-7
    w[8, ::group] = 1000
    w[9] = np.resize(np.arange(-8, 8) + 0.5, k)
    w[9, ::group] = -8
    w[10] = np.resize(np.arange(31) / 2, k)
    w[11] = -0.0
    return w


def quantized() -> dict[str, Array]:
    tensors: dict[str, Array] = {}
    for dtype, k, group in ((np.float32, 37, 16), (np.float16, 70, 32), (np.float16, 32, 16)):
        name = f"{np.dtype(dtype).name}-k{k}-g{group}"
        w = tensors[f"{name}.w"] = special_weights(k, group).astype(dtype)
        n, blocks = len(w), -(-k // group)
        for bits in (2, 4, 8):
            for kind in ("none", "packed"):
                codes = np.zeros((n, blocks, group * bits // 8), np.uint8)
                scales = np.zeros((n, blocks), dtype)
                zeros = np.zeros((n, -(-blocks * bits // 8)), np.uint8)
                quantize = getattr(native, f"quantize_matmul_{bits}bits")
                quantize(codes, w.T.copy(), scales, zeros, group, n, k, kind == "none")
                tensors[f"{name}.{bits}.{kind}.weight"] = codes
                tensors[f"{name}.{bits}.{kind}.scales"] = scales
                if kind == "packed":
                    tensors[f"{name}.{bits}.{kind}.zero_points"] = zeros
    return tensors


def save_safetensors(file: Path, tensors: Mapping[str, Array]) -> None:
    header: dict[str, object] = {}
    data = b""
    for name, value in tensors.items():
        header[name] = {
            "dtype": f"{value.dtype.kind.upper()}{value.itemsize * 8}",
            "shape": value.shape,
            "data_offsets": [len(data), len(data) + value.nbytes],
        }
        data += value.tobytes()
    text = json.dumps(header, separators=(",", ":")).encode()
    file.parent.mkdir(exist_ok=True)
    file.write_bytes(struct.pack("<Q", len(text)) + text + data)


def main() -> None:
    shutil.rmtree(RESOURCES / "onnx", ignore_errors=True)
    dense()
    folded()
    qdq()
    save_safetensors(RESOURCES / "quantizer" / "onnxruntime.safetensors", quantized())


if __name__ == "__main__":
    main()
