"""Serves a plain function to `assay fuzz --worker`, in a process that may crash or hang."""

import json
import sys
from collections.abc import Callable, Mapping
from typing import Any

from assay import _wording
from assay._arrays import Library
from assay._errors import Unsupported
from assay._function import Function, ignored_output
from assay._fuzz import Computes
from assay._server import Message


def worker(
    function: Callable[..., Any],
    computes: Computes,
    requires: str | None = None,
    limits: Mapping[str, int] | None = None,
    *,
    arrays: Library | None = None,
    name: str | None = None,
) -> None:
    """Answers Assay's calls on stdin and stdout until it has no more. Needs `safetensors`.

    The arguments are those of `fuzz`, but nothing is simulated.
    """
    tested = Function(function, arrays)
    claim = {"computes": computes, "requires": requires, "limits": limits}
    _say({"protocol": 1, "name": name or tested.name} | {k: v for k, v in claim.items() if v})
    for line in sys.stdin:
        _say(_reply(tested, json.loads(line)))


def _say(message: Message) -> None:
    # The function may have left a line of its own unfinished.
    print("\n" + json.dumps(message), flush=True)


def _reply(tested: Function, request: Message) -> Message:
    call = tested.prepare(_read(request))
    try:
        returned = tested.run(call)
    except (Unsupported, NotImplementedError) as refusal:
        return {"status": "unsupported", "reason": str(refusal)}
    except Exception as error:
        return {"status": "error", "reason": "\n  ".join(_wording.crash(error))}
    if ignored := ignored_output(call, returned):
        return {"status": "error", "reason": ignored}
    _write(request["answer"], tested.answer(call, returned))
    return {"status": "ok"}


def _read(request: Message) -> Message:
    import safetensors

    with open(request["case"], "rb") as file:
        stored = safetensors.deserialize(file.read())
    buffers = {name: each | {"dtype": each["dtype"].lower()} for name, each in stored}
    batch = (
        buffers["rhs_indices"]["shape"] if "rhs_indices" in buffers else buffers["x"]["shape"][:-2]
    )
    shape = [*batch, request["M"], request["N"]]
    y = {"dtype": request.get("y_dtype", request["dtype"]), "shape": shape}
    return {"buffers": buffers, "settings": request, "y": y}


def _write(path: str, y: Message) -> None:
    """The library's own writers take only the types that NumPy or PyTorch has."""
    size = y["data"].nbytes
    entry = {"dtype": y["dtype"].upper(), "shape": y["shape"], "data_offsets": [0, size]}
    header = json.dumps({"y": entry}).encode()
    with open(path, "wb") as file:
        file.writelines([len(header).to_bytes(8, "little"), header, y["data"]])
