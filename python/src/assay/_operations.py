"""What an operation of PyTorch reads and writes in its stream, and whether the host waits."""

from collections.abc import Callable, Iterator
from typing import Any

import torch

from assay import _races
from assay._races import Way
from assay._simulation import current

_WAIT = {
    *("item", "tolist", "numpy", "equal", "allclose", "is_nonzero", "nonzero", "masked_select"),
    *("unique", "tensor", "__bool__", "__int__", "__float__", "__index__", "__repr__"),
    "__format__",
}
_MOVE = {"to", "cpu", "cuda", "copy_"}
"""Between the host and the GPU they wait, unless they are told not to."""

_IN_PLACE = {"__setitem__", "__iand__", "__ior__", "__ixor__", "__ilshift__", "__irshift__"}
_NO_DATA = {
    *("t_", "transpose_", "swapaxes_", "swapdims_", "squeeze_", "unsqueeze_", "as_strided_"),
    *("resize_", "resize_as_", "set_", "detach_", "requires_grad_", "__get__", "__set__"),
}
_BY_INDEX = (
    *("index", "scatter", "gather", "masked", "take", "put", "embedding"),
    *("__getitem__", "__setitem__"),
)
"""How the names start of those that use only some elements."""


def _tensors_in(value: Any) -> Iterator[Any]:
    if isinstance(value, torch.Tensor):
        yield value
    elif isinstance(value, list | tuple):
        for each in value:
            yield from _tensors_in(each)


def issue(
    func: Any,
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
    result: Any,
    on_gpu: Callable[[Any], bool],
) -> None:
    __tracebackhide__ = True
    name = getattr(func, "__name__", "").partition(".")[0]
    if name in _NO_DATA or "empty" in name or name == "new":
        return
    whole = not name.startswith(_BY_INDEX)
    if name == "__setitem__" and not list(_tensors_in(args[1])):
        target = args[0][args[1]]
        if on_gpu(target) and target.untyped_storage() is args[0].untyped_storage():
            args, whole = (target, args[2]), True
    operands = list(_tensors_in([args, [value for key, value in kwargs.items() if key != "out"]]))
    changed = list(_tensors_in(kwargs.get("out")))
    if name in _IN_PLACE or kwargs.get("inplace") or (name[-1:] == "_" and name[-2:] != "__"):
        changed += _tensors_in(args[:1])
    results = list(_tensors_in(result))
    known = [each.untyped_storage() for each in operands + changed if on_gpu(each)]
    fresh = [each for each in results if on_gpu(each) and each.untyped_storage() not in known]
    ends = operands[:2] if name == "copy_" else operands[:1] + results
    crosses = name in _MOVE and len({on_gpu(each) for each in ends}) > 1
    waits = name in _WAIT and bool(known or fresh)
    if not (changed or fresh or waits or crosses):
        return
    if name.startswith("new_") or name.endswith("_like"):
        operands = []
    elif name == "to" or name.endswith("_as"):
        operands = operands[:1]
    accesses = [
        *(_races.of_elements(each, Way.WEAK_WRITE, whole) for each in changed if on_gpu(each)),
        *(_races.of_elements(each, Way.READ, whole) for each in operands if on_gpu(each)),
        *(_races.of_elements(each, Way.WEAK_WRITE) for each in fresh),
    ]
    _races.issue(f"PyTorch's {name}", accesses)
    non_blocking = kwargs.get("non_blocking") or any(each is True for each in args)
    if waits or (crosses and not non_blocking):
        order = current().order
        order.wait(order.current.clock)
