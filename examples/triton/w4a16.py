"""A GEMV on GPTQ's 4-bit weights, whose split of K an autotuner chooses."""

import torch
import triton
import triton.language as tl


@triton.autotune(
    [triton.Config({"BLOCK_K": 32, "SPLIT": 2}), triton.Config({"BLOCK_K": 64, "SPLIT": 4})],
    key=["K", "N"],
    reset_to_zero=["sums"],
)
@triton.jit
def w4a16_kernel(
    x, weight, scales, zero_points, sums, K, N,
    GROUP: tl.constexpr, BLOCK_N: tl.constexpr, BLOCK_K: tl.constexpr, SPLIT: tl.constexpr,
):  # fmt: skip
    m = tl.program_id(2)
    n = tl.program_id(0) * BLOCK_N + tl.arange(0, BLOCK_N)
    total = tl.zeros([BLOCK_N], tl.float32)
    steps = tl.cdiv(tl.cdiv(K, BLOCK_K), SPLIT)
    first = tl.program_id(1) * steps * BLOCK_K
    for start in range(first, min(first + steps * BLOCK_K, K), BLOCK_K):
        k = start + tl.arange(0, BLOCK_K)
        group = start // GROUP
        a = tl.load(x + m * K + k).to(tl.float32)
        words = tl.load(weight + (k[:, None] // 8) * N + n, mask=n < N, other=0)
        codes = (words >> (k[:, None] % 8 * 4)) & 15
        zeros = tl.load(zero_points + group * (N // 8) + n // 8, mask=n < N, other=0)
        zeros = (zeros >> (n % 8 * 4)) & 15
        scale = tl.load(scales + group * N + n, mask=n < N, other=0).to(tl.float32)
        total += tl.sum(a[:, None] * (codes - zeros).to(tl.float32), 0) * scale
    tl.atomic_add(sums + m * N + n, total, mask=n < N, sem="relaxed")


def w4a16_gemv(x, weight, scales, zero_points, group):
    assert x.is_cuda, "this kernel needs a GPU"
    (M, K), N = x.shape, weight.shape[1]
    sums = torch.zeros(M, N, dtype=torch.float32, device=x.device)

    def grid(choice):
        return triton.cdiv(N, 64), choice["SPLIT"], M

    w4a16_kernel[grid](x, weight, scales, zero_points, sums, K, N, GROUP=group, BLOCK_N=64)
    return sums.to(x.dtype)
