"""Judges one output."""

from collections.abc import Mapping
from typing import Any

from assay import _arrays
from assay._errors import Fault, NotChecked
from assay._server import server


def judge(y: Any, computes: Mapping[str, Any], **buffers: Any) -> float:
    """Holds `y` against the exact product of `buffers`, with no tolerance to choose.

    Args:
        y: the output, as a tensor of PyTorch or an array of NumPy.
        computes: one product and its contract, with the keys of kernel.json.
        buffers: the inputs by name: `x`, `weight`, `scales`, ...

    Returns:
        The worst error, as a share of its bound.

    Raises:
        Fault: if an output is beyond the worst that rounding can do.
        NotChecked: if these values cannot tell, as when zeros would pass too.
        ValueError: if the buffers do not fit `computes`.
    """
    __tracebackhide__ = True
    given = {name: _arrays.encode(name, each) for name, each in buffers.items() if each is not None}
    reply = server().ask(
        {"op": "judge", "computes": computes, "buffers": given, "y": _arrays.encode("y", y)}
    )
    if reply["verdict"] == "fail":
        shape = (reply["M"], reply["K"], reply["N"])
        text = "wrong-result at M = {}, K = {}, N = {}\n  ".format(*shape) + reply["reason"]
        raise Fault(text, "wrong-result", shape=shape)
    if reply["verdict"] != "pass":
        raise NotChecked(reply["reason"])
    return float(reply["share"])
