"""Faults in terms of the user's Python."""

import linecache
import os
import sys
import traceback
from collections.abc import Iterable, Iterator
from types import FrameType

from assay._server import Message

_LIBRARIES = ("assay", "triton", "torch", "contextlib")


def finding(found: Message, views: list[str]) -> list[str]:
    """`views` names the buffers that are only a part of their storage."""
    lines = [found["message"]]
    for site in found["sites"]:
        who = f"{site['action']} by program {site['block']} thread {site['thread']}"
        if site["line"]:
            lines += [f"{who} at {place(site['file'], site['line'])}"]
            lines += _source(site["file"], site["line"])
        else:
            lines += [f"{who} at line {site['ptx_line']} of the PTX"]
    if found["buffer"] in views and found["kind"] in ("out-of-bounds", "undefined-value"):
        lines.append(_about_view(found["buffer"]))
    return lines


def stray_write(buffer: str, offset: int, stores: list[Message]) -> list[str]:
    """The simulator knows nothing of views, so any of the launch's stores may be the one."""
    lines = [f"offset {offset} of '{buffer}' is written, which is in none of its elements"]
    for number, store in enumerate(stores):
        lines.append(f"{'or' if number else 'written'} at {place(store['file'], store['line'])}")
        lines += _source(store["file"], store["line"])
    return [*lines, _about_view(buffer)]


def _about_view(buffer: str) -> str:
    return f"'{buffer}' is a view; if the kernel may reach past its elements, pass the whole tensor"


def place(file: str, line: int) -> str:
    near = os.path.relpath(file)
    return f"{file if near.startswith('..') else near}:{line}"


def _source(file: str, line: int) -> list[str]:
    text = linecache.getline(file, line).strip()
    return [f"    {text}"] if text else []


def _users_lines(frames: Iterable[tuple[FrameType, int]]) -> Iterator[tuple[str, int]]:
    for frame, line in frames:
        if frame.f_globals.get("__name__", "").partition(".")[0] not in _LIBRARIES:
            yield frame.f_code.co_filename, line


def calling_line() -> tuple[str, int]:
    return next(_users_lines(traceback.walk_stack(sys._getframe())))


def caller() -> str:
    return place(*calling_line())


def crash(error: BaseException) -> list[str]:
    lines = "".join(traceback.format_exception_only(error)).strip().splitlines()
    # Triton wraps an error once for each function that it is compiling.
    cause = error
    while cause.__cause__ is not None:
        cause = cause.__cause__
    if cause is not error:
        lines += "".join(traceback.format_exception_only(cause)).strip().splitlines()
    for file, line in reversed([*_users_lines(traceback.walk_tb(error.__traceback__))][-3:]):
        lines += [f"at {place(file, line)}", *_source(file, line)]
    if isinstance(error, AssertionError | ValueError):
        lines.append("if it refuses such calls on purpose, leave them out with requires or limits")
    if isinstance(error, AttributeError) and "'Tensor' object" in str(error):
        lines.append('if it takes NumPy arrays, pass arrays="numpy"')
    return lines
