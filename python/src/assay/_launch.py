"""Runs a kernel that Triton has compiled."""

import inspect
import math
import operator
import re
import sys
from collections.abc import Iterator
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from triton.runtime import _allocation
from triton.runtime.cache import get_cache_manager

from assay import _arguments, _cuda, _races, _wording
from assay._errors import Fault, NotChecked
from assay._memory import Buffer, Memory, View
from assay._races import Access, Spans, Use, Way
from assay._server import Message, server
from assay._simulation import Simulation, current

_BEFORE_ARGUMENTS = 6
"""The stream, the function, two kinds of metadata and two hooks."""


def _accesses(reply: Message, buffers: list[Buffer]) -> Iterator[Access]:
    """Tracing takes time, so the bytes are known only while several streams are in use."""
    if "touched" in reply:
        for buffer, ways in zip(buffers, reply["touched"], strict=True):
            tensor = buffer.views[0].tensor
            start = buffer.start - tensor.untyped_storage().data_ptr()
            for way, bounds in ways.items():
                yield Access(tensor, Use(Way[way], Spans(start, bytes(bounds))), buffer.name)
        return
    changed = {each["buffer"] for each in reply["changed"]}
    for index, buffer in enumerate(buffers):
        way = Way.WEAK_WRITE if index in changed and len(buffer.views) == 1 else Way.READ
        for view in buffer.views:
            yield _races.of_elements(view.tensor, way, whole=False, name=view.name)


class Launcher:
    def __init__(self, source: Any, metadata: Any) -> None:
        self._source = source
        self._metadata = metadata
        self._name: str = metadata.name
        self._cluster = getattr(metadata, "cluster_dims", (metadata.num_ctas, 1, 1))

    def __call__(self, x: int, y: int, z: int, *rest: Any) -> None:
        __tracebackhide__ = True
        sizes = map(operator.index, (x, y, z))  # As on a GPU, N / BLOCK is no size.
        grid = [size * blocks for size, blocks in zip(sizes, self._cluster, strict=True)]
        if math.prod(grid) <= 0:
            return
        simulation = current()
        with simulation.recording_problems():
            scratch = self._scratch(math.prod(grid))
            with _cuda.truthfully():
                self._run(simulation, grid, rest[_BEFORE_ARGUMENTS:], scratch)

    def _scratch(self, blocks: int) -> Any:
        size = blocks * self._metadata.global_scratch_size
        align = self._metadata.global_scratch_align
        allocator = _allocation._allocator
        allocate = allocator.get() if isinstance(allocator, ContextVar) else allocator
        return allocate(size, align, 0) if size else None

    def _run(self, simulation: Simulation, grid: list[int], values: Any, scratch: Any) -> None:
        __tracebackhide__ = True
        metadata = self._metadata
        descriptors = getattr(metadata, "tensordesc_meta", None)
        parameters = [
            *_arguments.parameters(self._source.signature, values, descriptors),
            _arguments.pointer("Triton's scratch", scratch),
        ]
        if hasattr(metadata, "profile_scratch_size"):
            parameters.append(_arguments.pointer("the profiler's scratch", None))
        memory = Memory(_arguments.views(parameters))
        self._check_places(simulation, _arguments.views(parameters))
        self._refuse_addresses(parameters, memory, simulation.observed.addresses - {0})
        if metadata.launch_pdl:
            simulation.note(f"the overlap of {self._name} with the launch ahead of it")
        key = f"{simulation.device} {metadata.hash}"
        reply = server().ask(
            {
                "op": "launch",
                "device": simulation.device,
                "kernel": key,
                "entry": self._name,
                "ptx": None if key in server().kernels else memoryview(self._ptx().encode()),
                "grid": grid,
                "cluster": self._cluster,
                "threads": 32 * metadata.num_warps,
                "shared": metadata.shared,
                "buffers": [buffer.describe() for buffer in memory.buffers],
                "arguments": [_arguments.describe(each, memory) for each in parameters],
                "steps": simulation.steps,
                "traced": simulation.order.several,
            }
        )
        server().kernels.add(key)
        simulation.count(self._name, reply["work"])
        sys.stdout.write(reply["printed"])
        for line in reply["not_checked"]:
            simulation.note(line)
        self._finish(simulation, reply, memory.buffers)

    def _finish(self, simulation: Simulation, reply: Message, buffers: list[Buffer]) -> None:
        __tracebackhide__ = True
        parts = [buffer.name for buffer in buffers if buffer.is_part]
        if finding := reply.get("finding"):
            raise self._fault(simulation, finding["kind"], _wording.finding(finding, parts))
        if (suspect := reply.get("suspect")) and not simulation.observed.suspect:
            first, *rest = _wording.finding(suspect, parts)
            simulation.observed.suspect = [f"a possible cause: {first}", *rest, self._where()]
        changes = [(buffers[changed["buffer"]], changed) for changed in reply["changed"]]
        for buffer, changed in changes:
            if (offset := buffer.stray_write(changed)) is not None:
                lines = _wording.stray_write(buffer.name, offset, reply["stores"])
                raise self._fault(simulation, "out-of-bounds", lines)
        _races.issue(self._name, _accesses(reply, buffers))
        if not simulation.discards:
            for buffer, changed in changes:
                buffer.update(changed)

    def _where(self) -> str:
        return f"in {self._name}, launched at {_wording.caller()}"

    def _fault(self, simulation: Simulation, kind: str, lines: list[str]) -> Fault:
        lines = [*lines, self._where()]
        attempt = simulation.round
        lines += attempt.describe() if attempt else []
        text = f"{kind}: " + "\n  ".join(lines)
        return Fault(text, kind, choice=attempt.choice if attempt else None)

    def _check_places(self, simulation: Simulation, views: list[View]) -> None:
        __tracebackhide__ = True
        for view in views:
            if view.tensor.numel() and _cuda.is_on_host(view.tensor):
                line = f"'{view.name}' has been moved to the CPU, and Triton refuses such a pointer"
                raise self._fault(simulation, "invalid-launch", [line])
            if _cuda.has_no_device(view.tensor):
                simulation.observed.deviceless.add(f"the device of '{view.name}' in {self._name}")

    def _refuse_addresses(
        self, parameters: list[_arguments.Parameter], memory: Memory, addresses: set[int]
    ) -> None:
        """The simulator has addresses of its own, so the host's would be false alarms."""
        scalars = [each for each in parameters if isinstance(each, _arguments.Scalar)]
        holder = next((each.name for each in scalars if each.bits in addresses), None)
        if holder := holder or memory.holder_of(addresses):
            raise NotChecked(
                f"'{holder}' of {self._name} holds an address from data_ptr(), and the simulator"
                " follows only tensors that are arguments"
            )

    def _ptx(self) -> str:
        stem = self._source.name[:150]
        path = get_cache_manager(self._metadata.hash).get_file(f"{stem}.ptx")
        if path is None:
            raise NotChecked(f"Triton kept no PTX for {self._name}; unset TRITON_STORE_BINARY_ONLY")
        # The cache goes by the code, so it may name a copy of it in another file.
        home = inspect.getfile(self._source.fn.fn)
        ptx = Path(path).read_text()
        return re.sub(r'(\.file\s+1\s+")[^"]*', lambda match: match[1] + home, ptx, count=1)
