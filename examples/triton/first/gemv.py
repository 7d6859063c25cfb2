import torch
import triton
import triton.language as tl


@triton.autotune([triton.Config({"BLOCK_K": size}) for size in (64, 256)], key=["K"])
@triton.jit
def gemv_kernel(x, weight, y, K, N, BLOCK_K: tl.constexpr):
    m = tl.program_id(1)
    n = tl.program_id(0) * 16 + tl.arange(0, 16)
    total = tl.zeros([16, BLOCK_K], tl.float32)
    for start in range(0, K, BLOCK_K):
        k = start + tl.arange(0, BLOCK_K)
        a = tl.load(x + m * K + k)
        inside = (n[:, None] < N) & (k < K)
        b = tl.load(weight + n[:, None] * K + k, mask=inside, other=0)
        total += a.to(tl.float32) * b.to(tl.float32)
    tl.store(y + m * N + n, tl.sum(total, 1), mask=n < N)


def gemv(x, weight):
    assert x.is_cuda and weight.is_cuda
    (M, K), N = x.shape, len(weight)
    y = torch.empty(M, N, dtype=x.dtype, device="cuda")
    gemv_kernel[triton.cdiv(N, 16), M](x, weight, y, K, N)
    return y
