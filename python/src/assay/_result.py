"""Whether the caller has a result to itself, or a later call writes to the same memory."""

import ctypes
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np

_LATER_CALLS = 4
"""A function may go round several buffers."""


class Result:
    """Does not keep the memory alive, so a function that lets go of it needs no further call."""

    def __init__(self, value: Any) -> None:
        if isinstance(value, np.ndarray):
            owner = value
            while isinstance(owner.base, np.ndarray):
                owner = owner.base
            owns, usable = owner.flags.owndata, value.size > 0 and owner.flags.writeable
            self._size, start = value.itemsize, value.ctypes.data
        else:
            import torch

            with torch._C.DisableTorchFunction():
                owner = value.untyped_storage()
                owns, usable = owner.resizable(), value.numel() > 0
                self._size, start = value.element_size(), value.data_ptr()
        self._offset = start - _address(owner)
        # Of borrowed memory, nothing tells who else has it.
        self._owner: Callable[[], Any] = weakref.ref(owner) if owns else lambda: owner
        self._usable = usable

    def is_overwritten_by(self, call: Callable[[], bool]) -> bool:
        """`call` makes the call again, and says whether that went well."""
        for _ in range(_LATER_CALLS):
            if not self._usable or (owner := self._owner()) is None:
                break
            # The same inputs give the same bytes, so the result is changed as its owner may do.
            before = self._flip(owner)
            went_well = call()
            if self._flip(owner) != bytes(~byte & 0xFF for byte in before):
                return True
            del owner
            if not went_well:
                break
        return False

    def _flip(self, owner: Any) -> bytes:
        """Inverts the first element, and returns what it was."""
        element = (ctypes.c_uint8 * self._size).from_address(_address(owner) + self._offset)
        before = bytes(element)
        element[:] = [~byte & 0xFF for byte in before]
        return before


def _address(owner: Any) -> int:
    return int(owner.ctypes.data if isinstance(owner, np.ndarray) else owner.data_ptr())
