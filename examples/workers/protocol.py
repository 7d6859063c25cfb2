"""The worker's side of docs/workers.md."""

import json
import sys
from collections.abc import Callable
from typing import Any

Call = dict[str, Any]


class UnsupportedError(Exception):
    """The implementation refuses this call."""


def serve(name: str, computes: list[dict[str, Any]], answer: Callable[[Call], None]) -> None:
    """Claims `computes`, then has `answer` write each call's y until Assay closes the input."""
    print(json.dumps({"protocol": 1, "name": name, "computes": computes}), flush=True)
    for line in sys.stdin:
        try:
            answer(json.loads(line))
            reply = {"status": "ok"}
        except UnsupportedError as refusal:
            reply = {"status": "unsupported", "reason": str(refusal)}
        except Exception as failure:
            reply = {"status": "error", "reason": repr(failure)}
        print(json.dumps(reply), flush=True)
