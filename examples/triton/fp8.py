"""A product with a scale for each 128 x 128 fp8 weights. A launch before it may quantize x."""

import torch
import triton
import triton.language as tl

GROUP = tl.constexpr(128)


@triton.jit
def quantize_kernel(x, codes, scales):
    at = tl.program_id(0) * GROUP + tl.arange(0, GROUP)
    values = tl.load(x + at).to(tl.float32)
    scale = tl.max(tl.abs(values)) / 448
    tl.store(codes + at, tl.where(scale > 0, values / scale, 0.0))
    tl.store(scales + tl.program_id(0), scale)


@triton.jit(do_not_specialize=["M", "N"])
def fp8_kernel(
    x, x_scales, weight, scales, y, M, N, K, BLOCK_M: tl.constexpr, BLOCK_N: tl.constexpr
):
    m = tl.program_id(1) * BLOCK_M + tl.arange(0, BLOCK_M)[:, None]
    n = tl.program_id(0) * BLOCK_N + tl.arange(0, BLOCK_N)[None, :]
    groups = K // GROUP
    total = tl.zeros([BLOCK_M, BLOCK_N], tl.float32)
    for group in range(groups):
        k = group * GROUP + tl.arange(0, GROUP)
        left = tl.load(x + m * K + k[None, :], mask=m < M, other=0.0)
        right = tl.load(weight + n * K + k[:, None], mask=n < N, other=0.0)
        left_scale = tl.load(x_scales + m * groups + group, mask=m < M, other=0)
        right_scale = tl.load(scales + n // GROUP * groups + group, mask=n < N, other=0)
        total += tl.dot(left, right) * left_scale * right_scale
    tl.store(y + m * N + n, total, mask=(m < M) & (n < N))


def fp8_matmul(x, x_scales, weight, scales, rows=16, columns=64, **options):
    (M, K), N = x.shape, len(weight)
    y = x.new_empty(M, N, dtype=torch.bfloat16)
    grid = triton.cdiv(N, columns), triton.cdiv(M, rows)
    fp8_kernel[grid](x, x_scales, weight, scales, y, M, N, K, rows, columns, **options)
    return y


def fp8_linear(x, weight, scales, **options):
    codes = torch.empty_like(x, dtype=torch.float8_e4m3fn)
    x_scales = x.new_empty(len(x), x.shape[1] // GROUP.value, dtype=torch.float32)
    quantize_kernel[(x_scales.numel(),)](x, codes, x_scales)
    return fp8_matmul(codes, x_scales, weight, scales, **options)
