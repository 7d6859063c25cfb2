"""Triton kernels of the differential suite. compile.py turns LAUNCHES into PTX."""

from typing import Any, NamedTuple

import triton
import triton.language as tl


@triton.jit
def gemv(w: tl.tensor, x: tl.tensor, y: tl.tensor, n: tl.tensor, k: tl.tensor, bn: tl.constexpr, bk: tl.constexpr) -> None:
    rows = tl.program_id(0) * bn + tl.arange(0, bn)
    total = tl.zeros((bn, bk), tl.float32)
    for start in range(0, k, bk):
        ks = start + tl.arange(0, bk)
        inside = (rows[:, None] < n) & (ks[None, :] < k)
        tile = tl.load(w + rows[:, None] * k + ks, inside, 0, eviction_policy="evict_first")
        total += tile.to(tl.float32) * tl.load(x + ks, ks < k, 0).to(tl.float32)
    tl.store(y + rows, tl.sum(total, 1), rows < n)


@triton.jit
def matmul(x: tl.tensor, w: tl.tensor, y: tl.tensor, m: tl.tensor, n: tl.tensor, k: tl.tensor, bn: tl.constexpr) -> None:
    rows = tl.arange(0, 16)[:, None]
    columns = tl.program_id(0) * bn + tl.arange(0, bn)[None, :]
    ks = tl.arange(0, 32)
    total = tl.zeros((16, bn), tl.int32 if x.dtype.element_ty == tl.int8 else tl.float32)
    for start in range(0, k, 32):
        # Masked rows have no value of their own, and their outputs are dropped.
        a = tl.load(x + rows * k + start + ks[None, :], rows < m)
        b = tl.load(w + columns * k + start + ks[:, None])
        total += tl.dot(a, b)
    tl.store(y + rows * n + columns, total, rows < m)


@triton.jit
def dequantize_dot(x: tl.tensor, codes: tl.tensor, scales: tl.tensor, zeros: tl.tensor, y: tl.tensor, m: tl.tensor, k: tl.tensor) -> None:
    rows = tl.arange(0, 16)[:, None]
    columns = tl.program_id(0) * 32 + tl.arange(0, 32)[None, :]
    ks = tl.arange(0, 64)
    total = tl.zeros((16, 32), tl.float32)
    for group in range(tl.cdiv(k, 64)):
        a = tl.load(x + rows * k + group * 64 + ks[None, :], rows < m, 0)
        words = tl.load(codes + (group * 8 + ks[:, None] // 8) * 64 + columns)
        zero = tl.load(zeros + group * 8 + columns // 8) >> (columns % 8 * 4) & 15
        code = words >> (ks[:, None] % 8 * 4) & 15
        b = (code - zero).to(a.dtype) * tl.load(scales + group * 64 + columns)
        total = tl.dot(a, b, total)
    tl.store(y + rows * 64 + columns, total, rows < m)


@triton.jit
def fp8_weights(x: tl.tensor, w: tl.tensor, y: tl.tensor, k: tl.tensor) -> None:
    a_block = tl.make_block_ptr(x, (3, k), (k, 1), (0, 0), (16, 32), (1, 0))
    b_block = tl.make_block_ptr(w, (k, 32), (32, 1), (0, 0), (32, 32), (1, 0))
    total = tl.zeros((16, 32), tl.float32)
    for _ in range(0, k, 32):
        a = tl.load(a_block, boundary_check=(0, 1), padding_option="zero")
        b = tl.load(b_block, boundary_check=(0,), padding_option="zero") & 0xB7
        total += tl.dot(a, b.to(tl.uint8).to(tl.float8e4nv, bitcast=True).to(a.dtype))
        a_block = tl.advance(a_block, (0, 32))
        b_block = tl.advance(b_block, (32, 0))
    y_block = tl.make_block_ptr(y, (3, 32), (32, 1), (0, 0), (16, 32), (1, 0))
    tl.store(y_block, total.to(y.dtype.element_ty), boundary_check=(0,))


@triton.jit
def split_k_atomics(w: tl.tensor, x: tl.tensor, y: tl.tensor, n: tl.tensor, bn: tl.constexpr) -> None:
    columns = tl.program_id(0) * bn + tl.arange(0, bn)
    ks = tl.program_id(1) * 8 + tl.arange(0, 8)[:, None]
    tile = tl.load(w + ks * n + columns, columns[None, :] < n, 0)
    tl.atomic_add(y + columns, tl.sum(tile * tl.load(x + ks), 0), columns < n)


@triton.jit
def split_k_lock(x: tl.tensor, lock: tl.tensor, y: tl.tensor) -> None:
    columns = tl.arange(0, 128)
    part = tl.load(x + tl.program_id(0) * 128 + columns)
    while tl.atomic_cas(lock, 0, 1) == 1:
        pass
    tl.store(y + columns, tl.load(y + columns) + part)
    tl.debug_barrier()
    tl.atomic_xchg(lock, 0)


@triton.jit
def softmax(x: tl.tensor, y: tl.tensor, best: tl.tensor, n: tl.tensor) -> None:
    columns = tl.arange(0, 512)
    row = tl.load(x + tl.program_id(0) * n + columns, columns < n, float("-inf")).to(tl.float32)
    powers = tl.exp(row - tl.max(row))
    tl.store(y + tl.program_id(0) * n + columns, powers / tl.sum(powers), columns < n)
    tl.store(best + tl.program_id(0), tl.argmax(row, 0))


@triton.jit
def norm_and_quantize(x: tl.tensor, gate: tl.tensor, codes: tl.tensor, scales: tl.tensor, epsilon: tl.tensor) -> None:
    places = tl.program_id(0) * 256 + tl.arange(0, 256)
    row = tl.load(x + places).to(tl.float32)
    g = tl.load(gate + places).to(tl.float32)
    row *= tl.rsqrt(tl.sum(row * row) / 256 + epsilon) * g * tl.sigmoid(g)
    groups = tl.reshape(row, (8, 32))
    scale = tl.max(tl.abs(groups), 1) / 127
    rounded = tl.floor(tl.clamp(groups / scale[:, None], -127, 127) + 0.5)
    tl.store(codes + places, tl.reshape(rounded, (256,)).to(tl.int8))
    tl.store(scales + tl.program_id(0) * 8 + tl.arange(0, 8), tl.sqrt(scale) + tl.log(scale))


@triton.jit
def scan_sort_transpose(x: tl.tensor, y: tl.tensor) -> None:
    places = tl.arange(0, 32)[:, None] * 32 + tl.arange(0, 32)[None, :]
    tile = tl.load(x + places)
    tl.store(y + places, tl.trans(tl.cumsum(tile, 0)))
    tl.store(y + 1024 + places, tl.sort(tile, 1))


@triton.jit
def tiles(a: tl.tensor, b: tl.tensor, c: tl.tensor, m: tl.tensor, n: tl.tensor, k: tl.tensor, bm: tl.constexpr, bn: tl.constexpr, bk: tl.constexpr, kind: tl.constexpr) -> None:
    """Kinds: 1 scales A in registers, 2 has B transposed, 3 sums in f16, 4 leaves fp8 sums every 32 terms."""
    rows, columns = tl.arange(0, bm), tl.program_id(0) * bn + tl.arange(0, bn)
    total = tl.zeros((bm, bn), tl.float16 if kind == 3 else tl.int32 if a.dtype.element_ty == tl.int8 else tl.float32)
    for start in range(0, k, bk):
        ks = start + tl.arange(0, bk)
        left = tl.load(a + rows[:, None] * k + ks, (rows[:, None] < m) & (ks < k), 0)
        right = tl.load(b + (ks[:, None] * n + columns if kind == 2 else ks[:, None] + columns * k), (ks[:, None] < k) & (columns < n), 0)
        if a.dtype.element_ty == tl.uint8:
            left, right = (left & 0xBF).to(tl.float8e4nv, bitcast=True), (right & 0xBF).to(tl.float8e4nv, bitcast=True)
        if kind == 1:
            left += left
        total = tl.dot(left, right, total, max_num_imprecise_acc=32 if kind == 4 else None, out_dtype=total.dtype)
    tl.store(c + rows[:, None] * n + columns, total, (rows[:, None] < m) & (columns < n))


@triton.jit
def described(a: tl.tensor, b: tl.tensor, c: tl.tensor, m: tl.tensor, n: tl.tensor, k: tl.tensor, bm: tl.constexpr, bn: tl.constexpr, bk: tl.constexpr, kind: tl.constexpr) -> None:
    """Persistent, with tensor descriptors. Kinds: 1 scales A in registers, 2 adds to C, 3 specializes warps."""
    left = tl.make_tensor_descriptor(a, [m, k], [k, 1], [bm, bk])
    right = tl.make_tensor_descriptor(b, [n, k], [k, 1], [bn, bk])
    out = tl.make_tensor_descriptor(c, [m, n], [n, 1], [bm, bn])
    for column in range(tl.program_id(0) * bn, n, tl.num_programs(0) * bn):
        total = tl.zeros((bm, bn), tl.float32)
        for start in tl.range(0, k, bk, warp_specialize=kind == 3):
            tile = left.load([0, start])
            total = tl.dot(tile + tile if kind == 1 else tile, right.load([column, start]).T, total)
        if kind == 2:
            out.atomic_add([0, column], total.to(out.dtype))
        else:
            out.store([0, column], total.to(out.dtype))


class Launch(NamedTuple):
    """Arguments are written as in the CUDA sources; an output also gives its element type."""

    name: str
    kernel: Any
    grid: str
    arguments: str
    constants: tuple[int, ...] = ()
    warps: int = 4
    stages: int = 3
    capability: int = 90
    cluster: int = 1


SHAPE = "i32=5 i32=64 i32=160"
Q4 = "{0}*2240 i32*2560 {0}*320 i32*40 out-{0}*896 i32=7 i32=320"


def hopper(name: str, kernel: Any, element: str, constants: tuple[int, int, int, int], warps: int, stages: int, cluster: int = 1) -> Launch:
    """Two programs, on a shape that is ragged along every axis."""
    m, n, k = constants[0] - 7, 2 * constants[1] + (16 if kernel is described else -16), 336
    out = {"i8": "i32", "u8": "f32"}.get(element, element)
    arguments = f"{element}*{m * k} {element}*{n * k} out-{out}*{m * n * (4 if '32' in out else 2)} i32={m} i32={n} i32={k}"
    return Launch(name, kernel, str(2 * cluster), arguments, constants, warps, stages, 90, cluster)


LAUNCHES = [
    Launch("gemv_f16", gemv, "5", "f16*14800 f16*400 out-f16*74 i32=37 i32=400", (8, 128)),
    Launch("gemv_odd", gemv, "3", "bf16*3663 bf16*333 out-bf16*22 i32=11 i32=333", (4, 64), 2),
    Launch("dot_f16", matmul, "2", f"f16*800 f16*10240 out-f16*640 {SHAPE}", (32,), 4, 4, 80),
    Launch("dot_bf16", matmul, "1", f"bf16*800 bf16*10240 out-bf16*640 {SHAPE}", (64,)),
    Launch("dot_tf32", matmul, "2", f"f32*800 f32*10240 out-f32*1280 {SHAPE}", (32,), 2, 2),
    Launch("dot_s8", matmul, "2", f"i8*800 i8*10240 out-i32*1280 {SHAPE}", (32,)),
    Launch("dot_turing", matmul, "4", f"f16*800 f16*10240 out-f32*1280 {SHAPE}", (16,), 2, 1, 75),
    Launch("q4_f16", dequantize_dot, "2", Q4.format("f16"), (), 4, 4),
    Launch("q4_bf16", dequantize_dot, "2", Q4.format("bf16"), (), 2, 2, 80),
    Launch("fp8_weights", fp8_weights, "1", "f16*240 u8*2560 out-f16*192 i32=80"),
    Launch("atomics_f32", split_k_atomics, "2,4", "whole-f32*3200 whole-f32*32 out-f32*400 i32=100", (64,)),
    Launch("atomics_f16", split_k_atomics, "1,4", "whole-f16*32768 whole-f16*32 out-f16*2048 i32=1024", (1024,)),
    Launch("lock", split_k_lock, "5", "whole-f32*640 out-i32*4 out-f32*512"),
    Launch("softmax", softmax, "3", "f16*1203 out-f32*4812 out-i32*12 i32=401"),
    Launch("norm", norm_and_quantize, "2", "bf16*512 bf16*512 out-i8*512 out-f32*64 f32=1e-6"),
    Launch("scan", scan_sort_transpose, "1", "f32*1024 out-f32*8192", (), 8),
    hopper("wgmma_bf16", tiles, "bf16", (128, 64, 64, 0), 8, 4),
    hopper("wgmma_registers", tiles, "f16", (64, 32, 64, 1), 4, 3),
    hopper("wgmma_transposed", tiles, "bf16", (64, 64, 32, 2), 4, 3),
    hopper("wgmma_f16_sums", tiles, "f16", (64, 32, 64, 3), 4, 3),
    hopper("wgmma_tf32", tiles, "f32", (64, 32, 32, 2), 4, 3),
    hopper("wgmma_s8", tiles, "i8", (64, 32, 64, 0), 4, 3),
    hopper("wgmma_fp8_parts", tiles, "u8", (64, 32, 128, 4), 4, 3),
    hopper("wgmma_cluster", tiles, "f16", (128, 64, 64, 0), 4, 3, 2),
    hopper("described", described, "f16", (64, 32, 64, 0), 4, 2),
    hopper("described_mma", described, "f16", (16, 32, 64, 0), 4, 3),
    hopper("described_sums", described, "f32", (64, 32, 32, 2), 4, 2),
    hopper("described_warps", described, "f16", (128, 128, 64, 3), 4, 3),
]
