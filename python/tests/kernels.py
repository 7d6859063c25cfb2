"""Small kernels for the tests."""

import torch
import triton
import triton.language as tl

DENSE = {"format": "dense", "dtype": "f16"}


@triton.jit
def copy_kernel(source, target, count, source_step, target_step):
    at = tl.arange(0, 64)
    values = tl.load(source + at * source_step, mask=at < count)
    tl.store(target + at * target_step, values, mask=at < count)


def copy(source, target, count=None, steps=None):
    steps = steps or (source.stride(0), target.stride(0))
    copy_kernel[(1,)](source, target, len(source) if count is None else count, *steps)
    return target


@triton.jit(do_not_specialize=["K", "N"])
def gemv_kernel(x, weight, y, K, N, BLOCK: tl.constexpr, SHORT: tl.constexpr = 0):
    """Adds to y, and leaves out the last SHORT terms."""
    n, m = tl.program_id(0), tl.program_id(1)
    total = tl.zeros([BLOCK], tl.float32)
    for start in range(0, K, BLOCK):
        k = start + tl.arange(0, BLOCK)
        a = tl.load(x + m * K + k, mask=k < K - SHORT, other=0).to(tl.float32)
        total += a * tl.load(weight + n * K + k, mask=k < K, other=0).to(tl.float32)
    tl.atomic_add(y + m * N + n, tl.sum(total), sem="relaxed")


def launcher(kernel=gemv_kernel, allocate=torch.zeros, **options):
    def gemv(x, weight):
        (M, K), N = x.shape, len(weight)
        y = allocate(M, N, device=x.device)
        kernel[N, M](x, weight, y, K, N, **options)
        return y.half()

    return gemv


def tuned(*choices, **options):
    configs = [triton.Config(choice, num_warps=1) for choice in choices]
    return triton.autotune(configs, key=["K"], **options)(gemv_kernel)


def reference(x, weight):
    return (x.double() @ weight.double().T).to(x.dtype)
