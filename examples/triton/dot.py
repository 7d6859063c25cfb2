"""A product with tl.dot. An H100 runs tiles of 16 rows with mma, and those of 64 with wgmma."""

import triton
import triton.language as tl


@triton.jit(do_not_specialize=["M"])
def dot_kernel(
    a, b, c, M, N, K, stride_am, stride_ak, stride_bk, stride_bn,
    BLOCK_M: tl.constexpr, BLOCK_N: tl.constexpr, BLOCK_K: tl.constexpr,
):  # fmt: skip
    m = tl.program_id(1) * BLOCK_M + tl.arange(0, BLOCK_M)[:, None]
    n = tl.program_id(0) * BLOCK_N + tl.arange(0, BLOCK_N)[None, :]
    total = tl.zeros([BLOCK_M, BLOCK_N], tl.float32)
    for start in range(0, K, BLOCK_K):
        k = start + tl.arange(0, BLOCK_K)
        across, down = k[None, :], k[:, None]
        left = tl.load(a + m * stride_am + across * stride_ak, (m < M) & (across < K), 0.0)
        right = tl.load(b + down * stride_bk + n * stride_bn, (down < K) & (n < N), 0.0)
        total = tl.dot(left, right, total)
    tl.store(c + m * N + n, total, mask=(m < M) & (n < N))


def matmul(a, b, rows=16, columns=64, depth=64, dtype=None, **options):
    if not a.is_cuda:
        return a @ b
    (M, K), N = a.shape, b.shape[1]
    c = a.new_empty(M, N, dtype=dtype)
    grid = triton.cdiv(N, columns), triton.cdiv(M, rows)
    dot_kernel[grid](a, b, c, M, N, K, *a.stride(), *b.stride(), rows, columns, depth, **options)
    return c
