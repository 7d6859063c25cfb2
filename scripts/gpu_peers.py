"""Other projects' kernels for scripts/bench-gpu, timed through PyTorch as `assay profile` times."""

import ctypes
import math
import re
import statistics
import struct
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROTATION_BYTES = 210_000_000
MIN_CALLS = 100
REPLAYS = 9


class NotMeasuredError(Exception):
    """Says why a row has no figure."""


def pytorch() -> Any:
    try:
        import torch
    except ImportError as error:
        raise NotMeasuredError("PyTorch is not installed") from error
    if not torch.cuda.is_available():
        raise NotMeasuredError("PyTorch sees no GPU")
    return torch


def microseconds(call: Callable[..., object], *weights: Any) -> float:
    """Times a call that rotates through copies of its weights."""
    torch = pytorch()
    count = math.ceil(ROTATION_BYTES / sum(tensor.nbytes for tensor in weights))
    copies = [[tensor.clone() for tensor in weights] for _ in range(count)]
    calls = copies * math.ceil(MIN_CALLS / count)
    call(*weights)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for copy in calls:
            call(*copy)
    times: list[float] = []
    for _ in range(REPLAYS):
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        graph.replay()  # Keeps the GPU busy while the host starts the timed replay.
        start.record()
        graph.replay()
        end.record()
        end.synchronize()
        times.append(1000 * start.elapsed_time(end) / len(calls))
    return statistics.median(times)


def tinygemm(k: int, n: int) -> float:
    """PyTorch's 4-bit product at M = 1, in bf16 with groups of 32."""
    torch = pytorch()
    codes = torch.randint(256, (n, k // 2), dtype=torch.uint8, device="cuda")
    factors = torch.randn(k // 32, n, 2, dtype=torch.bfloat16, device="cuda") * 0.01
    x = torch.randn(1, k, dtype=torch.bfloat16, device="cuda")
    return microseconds(
        lambda weights, scales: torch._weight_int4pack_mm(x, weights, 32, scales),
        torch._convert_weight_to_int4pack(codes, 8),
        factors,
    )


@dataclass(frozen=True)
class GgmlType:
    number: int
    values: int
    ones: bytes  # A block whose weights are all 1.


HALF_ONE = struct.pack("<e", 1)
Q4_K_FACTORS = bytes([0, 0] + [1] * 4 + [0] * 4 + [1] * 4)  # Scales of 1, and minimums of 0.
GGML_TYPES = {
    "q4_0": GgmlType(2, 32, HALF_ONE + b"\x99" * 16),
    "q4_k": GgmlType(12, 256, HALF_ONE + Q4_K_FACTORS + b"\x11" * 128),
    "q6_k": GgmlType(14, 256, b"\x11" * 128 + b"\xaa" * 64 + b"\x01" * 16 + HALF_ONE),
}


class LlamaCpp:
    """llama.cpp's two launches for M = 1, with the arguments that build 7880 gives them."""

    QUANTIZE = "_Z13quantize_q8_1PKfPvlllllj5uint3"
    MULTIPLY = (
        "_Z13mul_mat_vec_qIL9ggml_type{}ELi1ELb0EEvPKvS2_PKi"
        "31ggml_cuda_mm_fusion_args_devicePfj5uint3jjjS7_jjjS7_jjj"
    )
    # Its form of a divisor: a multiplier, a shift and the number.
    BY_ONE = struct.pack("<3I", 1, 0, 1)

    def __init__(self, folder: Path) -> None:
        self.torch = pytorch()
        self.torch.zeros(1, device="cuda")  # Makes the primary context current.
        self.driver = ctypes.CDLL("libcuda.so.1")
        self.files = sorted(folder.glob("*.ptx"))
        self.quantize = self.load(self.QUANTIZE)
        self.multiply = {
            name: self.load(self.MULTIPLY.format(kind.number)) for name, kind in GGML_TYPES.items()
        }

    def call(self, function: str, *arguments: object) -> None:
        if status := getattr(self.driver, function)(*arguments):
            raise NotMeasuredError(f"{function} gave {status} for a kernel of llama.cpp")

    def load(self, entry: str) -> ctypes.c_void_p:
        """Compiles one entry alone, since its whole file takes the driver a minute."""
        for file in self.files:
            text = file.read_text()
            if (start := text.find(f".entry {entry}(")) >= 0:
                header = re.findall(r"^\.(?:version|target|address_size) .*\n", text, re.MULTILINE)
                ptx = "".join(header) + text[start : text.index("\n}\n", start) + 3]
                module, kernel = ctypes.c_void_p(), ctypes.c_void_p()
                self.call("cuModuleLoadData", ctypes.byref(module), ptx.encode())
                self.call("cuModuleGetFunction", ctypes.byref(kernel), module, entry.encode())
                return kernel
        raise NotMeasuredError(f"no PTX file has {entry}, as llama.cpp 7880 does")

    def launch(
        self, kernel: ctypes.c_void_p, blocks: int, block: tuple[int, int], *arguments: bytes
    ) -> None:
        pointers = (ctypes.c_char_p * len(arguments))(*arguments)
        stream = ctypes.c_void_p(self.torch.cuda.current_stream().cuda_stream)
        self.call("cuLaunchKernel", kernel, blocks, 1, 1, *block, 1, 0, stream, pointers, None)

    def time(self, name: str, k: int, n: int) -> tuple[float, float]:
        """Microseconds with `quantize_q8_1` before `mul_mat_vec_q`, and for the second alone."""
        torch, kind = self.torch, GGML_TYPES[name]
        padded = -(-k // 512) * 512
        x = torch.rand(k, device="cuda")
        codes = torch.zeros(padded // 32 * 36, dtype=torch.uint8, device="cuda")
        y = torch.zeros(n, device="cuda")

        def longs(*values: int) -> list[bytes]:
            return [struct.pack("<Q", value) for value in values]

        def ints(*values: int) -> list[bytes]:
            return [struct.pack("<I", value) for value in values]

        def multiply(weights: Any) -> None:
            row = k // kind.values
            strides = [self.BY_ONE, *ints(n * row, padded // 32, n)]
            self.launch(
                self.multiply[name],
                n,
                (32, 4),
                *longs(weights.data_ptr(), codes.data_ptr(), 0),
                bytes(32),
                *longs(y.data_ptr()),
                *ints(k),
                bytes(12),
                *ints(row, padded // 32, n),
                *strides,
                *strides,
            )

        def both(weights: Any) -> None:
            sizes = longs(x.data_ptr(), codes.data_ptr(), k, k, k, k, padded)
            self.launch(self.quantize, padded // 256, (256, 1), *sizes, *ints(1), self.BY_ONE)
            multiply(weights)

        block = torch.tensor(list(kind.ones), dtype=torch.uint8, device="cuda")
        ones = block.repeat(n * k // kind.values)
        both(ones)
        if not torch.allclose(y, x.sum().expand(n), rtol=0.01):
            raise NotMeasuredError(f"llama.cpp's {name} kernel gave a wrong sum")
        weights = torch.randint_like(ones, 256)
        return microseconds(both, weights), microseconds(multiply, weights)
