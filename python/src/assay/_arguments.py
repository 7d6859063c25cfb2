"""A Triton launch's arguments, as the parameters of its PTX."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import torch

from assay._errors import NotChecked
from assay._memory import Memory, View
from assay._server import Message

_FLOATS = {
    "fp16": torch.float16,
    "bf16": torch.bfloat16,
    "fp32": torch.float32,
    "f32": torch.float32,
    "fp64": torch.float64,
}

_ELEMENTS = (
    "u8",
    "u16",
    "u32",
    "s32",
    "u64",
    "s64",
    "f16",
    "f32",
    "f32_ftz",
    "f64",
    "bf16",
    "tf32",
)
"""Triton numbers them as `tensormap.replace` does."""


@dataclass(frozen=True)
class Scalar:
    name: str
    bits: int
    size: int


@dataclass(frozen=True)
class TensorMap:
    """The arguments of cuTensorMapEncodeTiled, with the innermost axis first."""

    base: View
    fields: Message


Parameter = Scalar | View | TensorMap


def parameters(
    signature: dict[str, Any], values: tuple[Any, ...], descriptors: list[Any] | None
) -> list[Parameter]:
    layouts = iter(descriptors or [])
    pairs = zip(signature.items(), values, strict=True)
    return [each for (name, kind), value in pairs for each in _expand(name, kind, value, layouts)]


def pointer(name: str, value: Any) -> Parameter:
    if value is None or isinstance(value, int):
        return Scalar(name, value or 0, 8)
    # triton.reinterpret wraps a tensor.
    tensor = value if isinstance(value, torch.Tensor) else getattr(value, "base", None)
    if not isinstance(tensor, torch.Tensor):
        raise NotChecked(f"'{name}' is a {type(value).__name__}, not a tensor of PyTorch")
    return View(name, tensor)


def _expand(name: str, kind: Any, value: Any, layouts: Iterator[Any]) -> Iterator[Parameter]:
    if isinstance(kind, tuple):
        for i, (inner, item) in enumerate(zip(kind, value, strict=True)):
            yield from _expand(f"{name}[{i}]", inner, item, layouts)
    elif kind.startswith("tensordesc"):
        yield from _descriptor(name, value, next(layouts, None))
    elif kind.startswith("*"):
        yield pointer(name, value)
    elif kind in _FLOATS:
        number = torch.tensor([value], dtype=_FLOATS[kind], device="cpu")
        raw = bytes(number.view(torch.uint8).tolist())
        yield Scalar(name, int.from_bytes(raw, "little"), len(raw))
    elif kind[0] in "iu" and kind[1:].isdigit():
        yield Scalar(name, int(value), max(int(kind[1:]) // 8, 1))
    elif kind != "constexpr":
        raise NotChecked(f"'{name}' has the type {kind}, which Assay cannot pass")


def _descriptor(name: str, value: Any, layout: Any) -> Iterator[Parameter]:
    base = pointer(name, value.base)
    nan_fill = getattr(value, "padding", "zero") == "nan"
    if layout is None:
        # A GPU with no tensor copies gets a pointer, and all the sizes twice.
        yield base
        yield from (Scalar(name, int(size), 8) for size in (*value.shape, *value.strides))
        if hasattr(value, "padding"):
            yield Scalar(name, nan_fill, 1)
    else:
        assert isinstance(base, View)
        yield TensorMap(
            base,
            {
                "element": _ELEMENTS[layout["elem_type"]],
                "sizes": [int(size) for size in reversed(value.shape)],
                "strides": [layout["elem_size"] * int(s) for s in reversed(value.strides)],
                "box": list(reversed(layout["block_size"])),
                "swizzle": layout["swizzle"],
                "nan_fill": nan_fill,
            },
        )
    yield from (Scalar(name, int(size), 4) for size in value.shape)
    yield from (Scalar(name, int(stride), 8) for stride in value.strides)


def views(given: list[Parameter]) -> list[View]:
    bases = [each.base if isinstance(each, TensorMap) else each for each in given]
    return [each for each in bases if isinstance(each, View)]


def describe(parameter: Parameter, memory: Memory) -> Message:
    if isinstance(parameter, View):
        return memory.pointer(parameter)
    if isinstance(parameter, TensorMap):
        return memory.pointer(parameter.base) | {"map": parameter.fields}
    signed = (parameter.bits + (1 << 63)) % (1 << 64) - (1 << 63)
    return {"bits": signed, "size": parameter.size}
