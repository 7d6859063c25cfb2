"""The Triton kernel of scripts/bench-simulator. Run this file to write q4_dot.ptx.gz again."""

import gzip
from pathlib import Path

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource


@triton.jit
def q4_dot(x, codes, scales, zeros, y, m, k, n):
    rows = tl.arange(0, 16)[:, None]
    columns = tl.program_id(0) * 64 + tl.arange(0, 64)[None, :]
    ks = tl.arange(0, 64)
    total = tl.zeros((16, 64), tl.float32)
    for group in range(k // 64):
        a = tl.load(x + rows * k + group * 64 + ks[None, :], rows < m, 0)
        words = tl.load(codes + (group * 8 + ks[:, None] // 8) * n + columns)
        zero = tl.load(zeros + group * (n // 8) + columns // 8) >> (columns % 8 * 4) & 15
        code = words >> (ks[:, None] % 8 * 4) & 15
        b = (code - zero).to(a.dtype) * tl.load(scales + group * n + columns)
        total = tl.dot(a, b, total)
    tl.store(y + rows * n + columns, total, rows < m)


if __name__ == "__main__":
    types = ["*fp16", "*i32", "*fp16", "*i32", "*fp16", "i32", "i32", "i32"]
    aligned = {(index,): [["tt.divisibility", 16]] for index in (0, 1, 2, 3, 4, 6, 7)}
    source = ASTSource(q4_dot, dict(zip(q4_dot.arg_names, types, strict=True)), {}, aligned)
    kernel = triton.compile(source, GPUTarget("cuda", 90, 32), {"num_warps": 4, "num_stages": 3})
    ptx = gzip.compress(kernel.asm["ptx"].encode(), mtime=0)
    Path(__file__).with_suffix(".ptx.gz").write_bytes(ptx)
    print("shared bytes:", kernel.metadata.shared)
