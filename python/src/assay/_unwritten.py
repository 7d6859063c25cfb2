"""Unwritten memory on the host.

It holds a mark that is a NaN in every type of 16 bits or more. So whatever PyTorch writes over it
needs no tracking, and whatever PyTorch computes from it is wrong.
"""

import numpy as np
from numpy.typing import NDArray

from assay._arrays import Bytes

Mask = NDArray[np.bool_]

_MARK = np.array([0xF5, 0x7F], np.uint8)

_SURE_BYTES = 8
"""Any pair of bytes occurs among packed codes, but not four times in a row."""


def mark(memory: Bytes) -> None:
    even = memory.size & ~1
    memory[:even].view(np.uint16)[:] = _MARK.view(np.uint16)
    memory[even:] = _MARK[0]


def mark_where(memory: Bytes, offset: int, mask: Mask) -> None:
    """`memory` starts `offset` bytes into its storage."""
    for start, byte in enumerate(np.roll(_MARK, offset)):
        memory[start::2][mask[start::2]] = byte


def marked(memory: Bytes, offset: int, element_bytes: int, floats: bool) -> Mask:
    """Which bytes still hold the mark. `memory` starts `offset` bytes into what was marked."""
    sure = element_bytes >= (2 if floats else 4)
    unit = element_bytes if sure else _SURE_BYTES
    pattern = np.resize(np.roll(_MARK, offset), unit)
    whole = memory.size - memory.size % unit
    words = f"u{min(unit, 8)}"
    mask = np.zeros(memory.size, bool)
    mask[:whole] = np.repeat(memory[:whole].view(words) == pattern.view(words)[0], min(unit, 8))
    if 0 < whole < memory.size and mask[whole - 1]:
        mask[whole:] = memory[whole:] == pattern[: memory.size - whole]
    return mask


def pack(mask: Mask) -> memoryview:
    return np.packbits(mask, bitorder="little").data


def unpack(bits: memoryview, count: int) -> Mask:
    """The bits may end at the last one that is set."""
    mask = np.zeros(count, bool)
    given = np.unpackbits(np.frombuffer(bits, np.uint8), bitorder="little")[:count]
    mask[: given.size] = given
    return mask
