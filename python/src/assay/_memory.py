"""The simulator's buffers for the tensors of one launch.

A buffer holds just what its tensor shows, not the whole storage, so an overrun from a view is out
of bounds. The gaps between a view's rows are unwritten, and must stay so.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.lib.stride_tricks import as_strided

from assay import _cuda, _unwritten
from assay._errors import NotChecked
from assay._server import Message
from assay._unwritten import Mask

_ALIGNMENT = 16
"""The widest access, and what Triton specializes pointers on."""

_LARGEST_LAUNCH = 1 << 30


@dataclass(frozen=True, eq=False)
class View:
    """A tensor that a kernel gets a pointer to."""

    name: str
    tensor: Any

    @property
    def start(self) -> int:
        return int(self.tensor.data_ptr())

    @property
    def end(self) -> int:
        last = sum((size - 1) * step for size, step in self.axes)
        return self.start + last + 1 if self.tensor.numel() else self.start

    @property
    def axes(self) -> list[tuple[int, int]]:
        """Sizes and strides in bytes, of the axes that lead anywhere and of an element's bytes."""
        element = self.tensor.element_size()
        pairs = zip(self.tensor.shape, self.tensor.stride(), strict=True)
        moving = [(size, step * element) for size, step in pairs if size > 1 and step > 0]
        return [*sorted(moving, key=lambda axis: -axis[1]), (element, 1)]

    @property
    def is_dense(self) -> bool:
        axes = self.axes
        inner = [math.prod(size for size, _ in axes[i + 1 :]) for i in range(len(axes))]
        return [step for _, step in axes] == inner


class Buffer:
    """Views that overlap, and so must alias each other in the simulator too."""

    def __init__(self, views: list[View]) -> None:
        self.views = views
        self.name = "/".join(dict.fromkeys(view.name for view in views))
        self.start = views[0].start
        self.lead = self.start % _ALIGNMENT
        self.size = max(view.end for view in views) - self.start
        self.host = _cuda.bytes_at(self.start, self.size)
        self.gaps: Mask | None = None

    @property
    def is_part(self) -> bool:
        """Whether its storage holds more than its views show."""
        storage = self.views[0].tensor.untyped_storage()
        return self.gaps is not None or self.size < storage.nbytes()

    @property
    def is_scratch(self) -> bool:
        """Whether it may take undefined values. Outside its elements, they would hide a write."""
        return self.gaps is None and not self.lead and not _cuda.is_of_case(self.views[0].tensor)

    @property
    def _in_storage(self) -> int:
        return self.start - int(self.views[0].tensor.untyped_storage().data_ptr())

    def offset_of(self, view: View) -> int:
        return self.lead + view.start - self.start

    def describe(self) -> Message:
        if self.size and not all(view.is_dense for view in self.views):
            self.gaps = np.ones(self.size, bool)
            for view in self.views:
                shape, strides = zip(*view.axes, strict=True)
                as_strided(self.gaps[view.start - self.start :], shape, strides)[...] = False
        unwritten = self.gaps
        if self.size and _cuda.began_unwritten(self.views[0].tensor):
            element = min(view.tensor.element_size() for view in self.views)
            floats = all(view.tensor.is_floating_point() for view in self.views)
            marked = _unwritten.marked(self.host, self._in_storage, element, floats)
            unwritten = marked if unwritten is None else marked | unwritten
        return {
            "name": self.name,
            "lead": self.lead,
            "scratch": self.is_scratch,
            "data": self.host.data,
            "unwritten": None if unwritten is None else _unwritten.pack(unwritten),
        }

    def stray_write(self, changed: Message) -> int | None:
        """The offset of a byte that the launch wrote and none of the views shows."""
        if changed["lead_written"]:
            return 0
        if self.gaps is None:
            return None
        stray = self.gaps & ~_unwritten.unpack(changed["unwritten"], self.size)
        return self.lead + int(stray.argmax()) if stray.any() else None

    def update(self, changed: Message) -> None:
        unwritten = _unwritten.unpack(changed["unwritten"], self.size)
        np.copyto(self.host, np.frombuffer(changed["data"], np.uint8), where=~unwritten)
        if self.is_scratch and unwritten.any():
            _unwritten.mark_where(self.host, self._in_storage, unwritten)
            _cuda.count_as_unwritten(self.views[0].tensor)


class Memory:
    def __init__(self, views: list[View]) -> None:
        groups: list[list[View]] = []
        end = 0
        for view in sorted(views, key=lambda view: view.start):
            if view.tensor.device.type != "cpu":
                raise NotChecked(f"'{view.name}' is on {view.tensor.device}, not on the CPU")
            if view.start < end:
                groups[-1].append(view)
            else:
                groups.append([view])
            end = max(end, view.end)
        self.buffers = [Buffer(group) for group in groups]
        total = sum(buffer.size for buffer in self.buffers)
        if total > _LARGEST_LAUNCH:
            raise NotChecked(
                f"a launch's tensors span {total} bytes, and the simulator takes"
                f" {_LARGEST_LAUNCH}; test a smaller shape"
            )

    def pointer(self, view: View) -> Message:
        index = next(i for i, buffer in enumerate(self.buffers) if view in buffer.views)
        return {"buffer": index, "offset": self.buffers[index].offset_of(view)}

    def holder_of(self, addresses: set[int]) -> str | None:
        """The name of a table of pointers that has one of these addresses."""
        for view in (view for buffer in self.buffers for view in buffer.views):
            if view.tensor.dtype in (torch.int64, torch.uint64):
                numbers = view.tensor.view(torch.int64).numpy()
                if np.isin(numbers, list(addresses)).any():
                    return view.name
        return None
