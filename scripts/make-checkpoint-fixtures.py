#!/usr/bin/env python3
"""Writes small checkpoints, and their products, with bitsandbytes and compressed-tensors."""

import json
from pathlib import Path
from typing import Any

import bitsandbytes.functional as bnb
import numpy as np
import torch
from compressed_tensors.compressors import BaseCompressor
from compressed_tensors.quantization import QuantizationArgs, QuantizationScheme
from safetensors.torch import save_file

OUT = Path(__file__).resolve().parent.parent / "files/src/test/resources/checkpoints"


def save(
    name: str, tensors: dict[str, Any], settings: dict[str, Any], weights: torch.Tensor
) -> None:
    folder = OUT / name
    folder.mkdir(parents=True, exist_ok=True)
    save_file({f"fc.{k}": v.contiguous() for k, v in tensors.items()}, folder / "model.safetensors")
    config = {"torch_dtype": "float32", "quantization_config": settings}
    (folder / "config.json").write_text(json.dumps(config) + "\n")
    x = torch.randn(2, weights.shape[1])
    np.save(folder / "x.npy", x.numpy())
    np.save(folder / "y.npy", (x.double() @ weights.double().T).numpy())


def bitsandbytes(name: str, n: int, k: int, storage: torch.dtype, **options: object) -> None:
    packed, state = bnb.quantize_4bit(torch.randn(n, k), **options)
    tensors = {f"weight.{key}": value for key, value in state.as_dict(packed=True).items()}
    tensors["weight"] = packed.flatten().view(storage).unsqueeze(1)
    # Flat, as the blocks are: the library's fast path on the CPU takes each row to start one.
    state.shape = torch.Size([1, n * k])
    weights = bnb.dequantize_4bit(packed, state).reshape(n, k)
    save(name, tensors, {"quant_method": "bitsandbytes"}, weights)


def compressed(
    name: str, layout: str, scales: tuple[Any, ...], extra: dict[str, Any], **options: object
) -> None:
    args = QuantizationArgs(**options)
    scheme = QuantizationScheme(targets=["Linear"], weights=args)
    top = 448 if args.type == "float" else 2 ** (args.num_bits - 1)
    state = {"weight": torch.randn(10, 64), "weight_scale": (1 + torch.rand(scales)) * 2 / top}
    compressor = BaseCompressor.load_from_registry(layout)
    stored = compressor.compress({f"fc.{k}": v for k, v in (state | extra).items()}, {"fc": scheme})
    stored = {key.removeprefix("fc."): value for key, value in stored.items()}
    group = {"targets": ["Linear"], "weights": json.loads(args.model_dump_json())}
    settings = {
        "quant_method": "compressed-tensors",
        "format": layout,
        "config_groups": {"group_0": group},
    }
    save(name, stored, settings, compressor.decompress_weight(dict(stored), args))


torch.manual_seed(1)
bitsandbytes("bnb-fp4", 6, 128, torch.bfloat16, quant_type="fp4", blocksize=128)
bitsandbytes("bnb-nf4-across-rows", 8, 40, torch.uint8, quant_type="nf4", blocksize=64)
bitsandbytes("bnb-fp4-nested", 192, 96, torch.uint8, quant_type="fp4", compress_statistics=True)
compressed("ct-int8-channel", "int-quantized", (10, 1), {}, strategy="channel")
compressed("ct-fp8-tensor", "float-quantized", (1,), {}, type="float", strategy="tensor")
compressed(
    "ct-fp8-blocks",
    "float-quantized",
    (2, 4),
    {},
    type="float",
    strategy="block",
    block_structure=[5, 16],
)
compressed(
    "ct-int8-act-order",
    "pack-quantized",
    (10, 4),
    {
        "weight_g_idx": (torch.randperm(64) // 16).int(),
        "weight_zero_point": torch.randint(-20, 20, (10, 4), dtype=torch.int8),
    },
    strategy="group",
    group_size=16,
    symmetric=False,
    actorder="group",
)
