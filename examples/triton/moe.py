"""A fused mixture of experts: rows are sorted by expert, and each tile gathers those of one."""

import torch
import triton
import triton.language as tl


@triton.jit(do_not_specialize=["ROWS", "N"])
def moe_kernel(
    x, weight, y, sorted_rows, tile_experts, ROWS, N, K,
    BLOCK_M: tl.constexpr, BLOCK_N: tl.constexpr, BLOCK_K: tl.constexpr,
):  # fmt: skip
    tile = tl.program_id(1)
    m = tl.load(sorted_rows + tile * BLOCK_M + tl.arange(0, BLOCK_M))[:, None]
    n = tl.program_id(0) * BLOCK_N + tl.arange(0, BLOCK_N)[None, :]
    expert = weight + tl.load(tile_experts + tile) * N * K
    total = tl.zeros([BLOCK_M, BLOCK_N], tl.float32)
    for start in range(0, K, BLOCK_K):
        k = start + tl.arange(0, BLOCK_K)
        left = tl.load(x + m * K + k[None, :], (m < ROWS) & (k[None, :] < K), other=0)
        right = tl.load(expert + n * K + k[:, None], (n < N) & (k[:, None] < K), other=0)
        total = tl.dot(left, right, total)
    tl.store(y + m * N + n, total, mask=(m < ROWS) & (n < N))


def sort_into_tiles(row_experts, experts, tile):
    """The rows by expert, padded to whole tiles with a row past the last; the tiles' experts."""
    counts = torch.bincount(row_experts, minlength=experts)
    tiles = (counts + tile - 1) // tile
    padding_before = torch.cumsum(tiles * tile - counts, 0) - (tiles * tile - counts)
    order = torch.argsort(row_experts, stable=True)
    places = torch.arange(len(order), device="cuda") + padding_before[row_experts[order]]
    sorted_rows = torch.full([int(tiles.sum()) * tile], len(order), device="cuda")
    sorted_rows[places] = order
    return sorted_rows, torch.repeat_interleave(tiles)


def fused_moe(x, weight, rhs_indices, rows=16, columns=64, depth=64, **options):
    (B, M, K), (E, N, _) = x.shape, weight.shape
    sorted_rows, tile_experts = sort_into_tiles(rhs_indices.repeat_interleave(M), E, rows)
    y = x.new_empty(B, M, N)
    moe_kernel[triton.cdiv(N, columns), len(tile_experts)](
        x, weight, y, sorted_rows, tile_experts, B * M, N, K, rows, columns, depth, **options
    )
    return y
