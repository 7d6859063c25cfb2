#!/usr/bin/env python3
"""Holds the simulator's bits for Triton's kernels against a GPU's.

Usage: compare-triton.py record [FOLDER]   on a GPU: writes the record, and every output to FOLDER
       compare-triton.py check [WORD]      on the simulator: all, or those whose names have WORD

The kernels are those of examples/triton. Both need the version of Triton that the record names.
"""

import functools
import hashlib
import json
import multiprocessing
import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import torch
import triton

ROOT = Path(__file__).resolve().parent.parent
RECORD = ROOT / "docs/measurements/triton-bits.json"
sys.path.insert(0, str(ROOT / "examples/triton"))

descriptors, dot, fp8, moe, w4a16 = map(
    import_module, ["descriptors", "dot", "fp8", "moe", "w4a16"]
)

TYPES = {
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "f32": torch.float32,
    "e4m3": torch.float8_e4m3fn,
    "e5m2": torch.float8_e5m2,
}


def floats(seed: int, kind: str, *shape: int) -> Any:
    """Of many magnitudes, so that the order and the width of sums show. The same on any machine."""
    dice = np.random.RandomState(seed)
    values = np.ldexp(dice.randint(-(1 << 23), 1 << 23, shape), dice.randint(-26, -19, shape))
    return torch.from_numpy(values).float().to(TYPES[kind]).cuda()


def words(seed: int, *shape: int) -> Any:
    values = np.random.RandomState(seed).randint(-(1 << 31), 1 << 31, shape)
    return torch.from_numpy(values).int().cuda()


def run_dot(kind: str, layout: str, tile: tuple[int, ...], **options: int) -> Any:
    """An odd layout allows no wide loads, and so no pipeline."""
    m, k, n = (70, 333, 75) if layout == "odd" else (tile[0] + 7, 336, 144)
    a = floats(1, kind, k, 80).T[:m] if layout == "km" else floats(1, kind, m, k)
    b = floats(2, kind, k, n) if layout in ("kn", "km") else floats(2, kind, n, k).T
    return dot.matmul(a, b, *tile, dtype=torch.float32, **options)


def run_descriptors(kind: str, tile: tuple[int, ...], **options: int) -> Any:
    return descriptors.linear(floats(1, kind, 70, 328), floats(2, kind, 136, 328), *tile, **options)


def run_fp8(tile: tuple[int, ...], **options: int) -> Any:
    x, weight, scales = (
        floats(1, "bf16", 70, 384),
        floats(2, "e4m3", 200, 384),
        floats(3, "f32", 2, 3),
    )
    return fp8.fp8_linear(x, weight, scales, rows=tile[0], columns=tile[1], **options)


def run_moe(kind: str, tile: tuple[int, ...], **options: int) -> Any:
    experts = torch.tensor([2, 0, 2, 3, 2, 0], device="cuda")
    x, weight = floats(1, kind, 6, 9, 208), floats(2, kind, 4, 100, 208)
    return moe.fused_moe(x, weight, experts, *tile, **options)


def run_w4a16(kind: str, tile: tuple[int, ...], **options: int) -> Any:
    """Two parts, since the order in which more are added is not fixed."""
    k, n = 640, 80
    sums = torch.zeros(2, n, device="cuda")
    weights = words(2, k // 8, n), floats(3, kind, k // 128, n), words(4, k // 128, n // 8)
    w4a16.w4a16_kernel.fn[triton.cdiv(n, tile[0]), 2, 2](
        floats(1, kind, 2, k), *weights, sums, k, n, 128, *tile, 2, **options
    )
    return sums


def configuration(
    run: Callable[..., Any], kinds: str, tile: str, warps: int, stages: int, blocks: int = 1
) -> tuple[str, Callable[[], Any]]:
    sizes = tuple(int(size) for size in tile.split("x"))
    options = {"num_warps": warps, "num_stages": stages, "num_ctas": blocks}
    name = [run.__name__.removeprefix("run_"), *kinds.split(), tile, f"w{warps}", f"s{stages}"]
    name += [f"c{blocks}"] if blocks > 1 else []
    return "-".join(name), functools.partial(run, *kinds.split(), sizes, **options)


CONFIGURATIONS = dict(
    [
        configuration(run_dot, "f16 nk", "16x64x64", 4, 3),
        configuration(run_dot, "f16 kn", "16x32x128", 2, 2),
        configuration(run_dot, "f16 odd", "16x16x16", 1, 1),
        configuration(run_dot, "f16 km", "32x64x32", 4, 4),
        configuration(run_dot, "bf16 nk", "16x128x64", 8, 4),
        configuration(run_dot, "bf16 kn", "32x32x32", 2, 5),
        configuration(run_dot, "bf16 nk", "64x32x32", 2, 2),
        configuration(run_dot, "f32 nk", "16x32x32", 4, 2),
        configuration(run_dot, "f32 odd", "32x32x16", 2, 1),
        configuration(run_dot, "e4m3 nk", "16x64x64", 4, 3),
        configuration(run_dot, "e5m2 nk", "32x32x128", 2, 2),
        configuration(run_dot, "f16 nk", "64x64x64", 4, 3),
        configuration(run_dot, "f16 nk", "64x16x16", 4, 2),
        configuration(run_dot, "f16 kn", "64x128x32", 4, 4),
        configuration(run_dot, "f16 km", "64x64x32", 4, 3),
        configuration(run_dot, "f16 odd", "64x32x64", 4, 1),
        configuration(run_dot, "f16 nk", "128x128x64", 8, 3),
        configuration(run_dot, "f16 nk", "128x128x64", 4, 3, blocks=2),
        configuration(run_dot, "bf16 nk", "64x256x64", 8, 2),
        configuration(run_dot, "bf16 kn", "128x32x128", 4, 2),
        configuration(run_dot, "bf16 nk", "64x64x32", 4, 5),
        configuration(run_dot, "f32 nk", "64x64x32", 4, 3),
        configuration(run_dot, "f32 kn", "64x32x16", 4, 2),
        configuration(run_dot, "e4m3 nk", "64x64x128", 4, 3),
        configuration(run_dot, "e4m3 kn", "64x32x64", 4, 2),
        configuration(run_dot, "e5m2 nk", "128x64x32", 8, 4),
        configuration(run_descriptors, "f16", "16x64x64", 4, 2),
        configuration(run_descriptors, "f16", "64x64x64", 4, 3),
        configuration(run_descriptors, "f16", "64x16x16", 4, 1),
        configuration(run_descriptors, "bf16", "64x32x32", 4, 4),
        configuration(run_descriptors, "bf16", "128x128x128", 8, 2),
        configuration(run_descriptors, "f32", "64x64x32", 4, 3),
        configuration(run_fp8, "", "16x64", 4, 3),
        configuration(run_fp8, "", "32x32", 2, 2),
        configuration(run_fp8, "", "64x64", 4, 3),
        configuration(run_fp8, "", "64x128", 8, 4),
        configuration(run_moe, "bf16", "16x64x64", 4, 3),
        configuration(run_moe, "f16", "16x32x128", 2, 2),
        configuration(run_moe, "bf16", "64x64x32", 4, 4),
        configuration(run_w4a16, "f16", "64x32", 4, 3),
        configuration(run_w4a16, "f16", "32x128", 8, 1),
        configuration(run_w4a16, "bf16", "16x64", 1, 2),
    ]
)


def output(name: str) -> bytes:
    return bytes(CONFIGURATIONS[name]().cpu().view(torch.uint8).numpy().tobytes())


def digest(bits: bytes) -> str:
    return hashlib.sha256(bits).hexdigest()[:32]


def record(folder: str | None = None) -> int:
    outputs = {}
    with multiprocessing.get_context("spawn").Pool(8) as pool:
        for name, job in [(name, pool.apply_async(output, [name])) for name in CONFIGURATIONS]:
            try:
                outputs[name] = job.get(60)
            except Exception as error:
                print(f"{name}: {error!r}")
    source = {"gpu": torch.cuda.get_device_name(), "triton": triton.__version__}
    digests = {name: digest(bits) for name, bits in outputs.items()}
    RECORD.write_text(json.dumps(source | {"sha256": digests}, indent=2) + "\n")
    for name, bits in outputs.items() if folder else ():
        Path(folder or "", name).write_bytes(bits)
    return 0 if len(outputs) == len(CONFIGURATIONS) else 1


def check(word: str = "") -> int:
    import assay

    recorded = json.loads(RECORD.read_text())
    if recorded["triton"] != triton.__version__:
        sys.exit(f"the record is of Triton {recorded['triton']}, but this is {triton.__version__}")
    names = [name for name in CONFIGURATIONS if word in name]
    right = 0
    for name in names:
        try:
            with assay.simulate():
                bits = output(name)
        except (assay.Fault, assay.NotChecked) as problem:
            print(f"{name}: {problem}")
            continue
        if digest(bits) != recorded["sha256"][name]:
            print(f"{name}: other bits")
        else:
            right += 1
    print(f"{right} of {len(names)} configurations have no finding and an {recorded['gpu']}'s bits")
    return 0 if 0 < right == len(names) else 1


if __name__ == "__main__":
    actions: dict[str, Callable[..., int]] = {"record": record, "check": check}
    if len(sys.argv) not in (2, 3) or sys.argv[1] not in actions:
        sys.exit(__doc__)
    sys.exit(actions[sys.argv[1]](*sys.argv[2:]))
