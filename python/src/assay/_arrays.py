"""Tensors as they travel, and as PyTorch and NumPy hold them."""

import importlib
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from assay._server import Message

Library = Literal["torch", "numpy"]
Bytes = NDArray[np.uint8]

_NAMES = {
    "f16": "float16",
    "bf16": "bfloat16",
    "f32": "float32",
    "f64": "float64",
    "bool": "bool",
    **{f"i{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"u{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
}
_CODES = {name: code for code, name in _NAMES.items()} | {"float8_e4m3fn": "u8"}


@dataclass(frozen=True)
class Array:
    """An array for the code under test, and the memory that it was given."""

    value: Any
    memory: Bytes

    def layout(self) -> object:
        """All that an operation in place can change, besides the bytes."""
        value = self.value
        if isinstance(value, np.ndarray):
            return value.shape, value.strides, value.dtype
        import torch

        with torch._C.DisableTorchFunction():
            return value.data_ptr(), value.shape, value.stride(), value.dtype


def type_name(code: str) -> str:
    return _NAMES[code]


def allocate(library: Library, dtype: str, shape: list[int]) -> Array:
    """`dtype` is spelled as the libraries spell it."""
    if library == "numpy":
        if dtype == "bfloat16":
            importlib.import_module("ml_dtypes")  # Teaches NumPy that name.
        array = np.empty(shape, dtype)
        return Array(array, array.reshape(-1).view(np.uint8))
    import torch

    # PyTorch can neither shift uint32 nor index with it.
    kind = getattr(torch, "int32" if dtype == "uint32" else dtype)
    with torch._C.DisableTorchFunction():
        tensor = torch.empty(shape, dtype=kind)
        return Array(tensor, tensor.view(-1).view(torch.uint8).numpy())


def encode(name: str, value: Any) -> Message:
    """Takes a tensor of PyTorch, or an array of NumPy."""
    if isinstance(value, np.ndarray):
        dtype = value.dtype.name
        native = np.ascontiguousarray(value, value.dtype.newbyteorder("="))
        memory = native.reshape(-1).view(np.uint8)
    elif hasattr(value, "untyped_storage"):
        dtype = str(value.dtype).removeprefix("torch.")
        copy = allocate("torch", dtype, list(value.shape))
        copy.value.view(value.dtype).copy_(value.detach())
        memory = copy.memory
    else:
        raise TypeError(f"{name} must be a tensor or a NumPy array, but is {type(value).__name__}")
    if dtype not in _CODES:
        raise TypeError(f"{name} is {dtype}, which no buffer of a product is")
    return {"dtype": _CODES[dtype], "shape": list(value.shape), "data": memory.data}
