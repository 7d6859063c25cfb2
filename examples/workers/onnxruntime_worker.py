"""ONNX Runtime's MatMulNBits on the CPU. Needs onnx and onnxruntime."""

import re
from typing import Any

import onnxruntime
from numpy.typing import NDArray
from onnx import helper, numpy_helper

import assay

COMPUTES = {
    "format": "nbits",
    "dtype": ["f32", "f16"],
    "bits": [2, 4, 8],
    "group": [16, 32, 64, 128, 256, 512],
    "zero_points": ["none", "packed", "float"],
    "g_idx": [False, True],
    "bias": [False, True],
}
INPUTS = ["x", "weight", "scales", "zero_points", "g_idx", "bias"]
REFUSAL = re.compile(r"(NOT_IMPLEMENTED|nbits_ == \d was false).*")


def matmul_nbits(K: int, N: int, bits: int, group: int, **case: NDArray[Any]) -> Any:
    node = helper.make_node(
        "MatMulNBits",
        [name if name in case else "" for name in INPUTS],
        ["y"],
        domain="com.microsoft",
        K=K,
        N=N,
        bits=bits,
        block_size=group,
    )
    dtype = helper.np_dtype_to_tensor_dtype(case["x"].dtype)
    x, y = (helper.make_tensor_value_info(name, dtype, None) for name in "xy")
    constants = [numpy_helper.from_array(case[name], name) for name in INPUTS[1:] if name in case]
    model = helper.make_model(
        helper.make_graph([node], "product", [x], [y], constants),
        ir_version=10,
        opset_imports=[helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)],
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    try:
        session = onnxruntime.InferenceSession(
            model.SerializeToString(), options, providers=["CPUExecutionProvider"]
        )
        (result,) = session.run(None, {"x": case["x"]})
    except Exception as failure:
        if refusal := REFUSAL.search(str(failure)):
            raise assay.Unsupported(refusal[0]) from failure
        raise
    return result


if __name__ == "__main__":
    assay.worker(matmul_nbits, COMPUTES, name=f"onnxruntime {onnxruntime.__version__}")
