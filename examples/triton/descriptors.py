"""A product with tensor descriptors: two from the host, and one that the kernel makes."""

import torch
import triton
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor


@triton.jit(do_not_specialize=["M", "N", "K"])
def descriptor_kernel(
    x, weight, y, M, N, K, BLOCK_M: tl.constexpr, BLOCK_N: tl.constexpr, BLOCK_K: tl.constexpr
):
    m = tl.program_id(1) * BLOCK_M
    n = tl.program_id(0) * BLOCK_N
    total = tl.zeros([BLOCK_M, BLOCK_N], tl.float32)
    for k in range(0, K, BLOCK_K):
        total = tl.dot(x.load([m, k]), weight.load([n, k]).T, total)
    out = tl.make_tensor_descriptor(y, [M, N], [N, 1], [BLOCK_M, BLOCK_N])
    out.store([m, n], total.to(out.dtype))


def linear(x, weight, rows=64, columns=64, depth=64, **options):
    triton.set_allocator(lambda size, *_: torch.empty(size, dtype=torch.int8, device="cuda"))
    (M, K), N = x.shape, len(weight)
    y = torch.empty(M, N, dtype=x.dtype, device="cuda")
    left = TensorDescriptor.from_tensor(x, [rows, depth])
    right = TensorDescriptor.from_tensor(weight, [columns, depth])
    grid = triton.cdiv(N, columns), triton.cdiv(M, rows)
    descriptor_kernel[grid](left, right, y, M, N, K, rows, columns, depth, **options)
    return y
