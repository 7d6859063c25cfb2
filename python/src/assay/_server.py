"""The one `assay serve` of this process. Its Java package describes the protocol."""

import atexit
import contextlib
import json
import os
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Collection, Iterator, Mapping
from typing import IO, Any, cast

import numpy as np

from assay._errors import NotChecked

Message = dict[str, Any]
"""JSON, in which a memoryview stands for bytes that travel beside it."""

_GREETING = b"assay serve "
_PROTOCOL = b"1"
_ERRORS = {2: ValueError, 3: NotChecked}


class Server:
    def __init__(self) -> None:
        self.kernels: set[str] = set()
        """The kernels whose PTX it has."""
        self._owner = os.getpid()
        self._lock = threading.RLock()
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._process = subprocess.Popen(
            [_command(), "serve"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            start_new_session=True,  # Ctrl-C is for Python to handle.
        )
        self._to = cast(IO[bytes], self._process.stdin)
        self._from = cast(IO[bytes], self._process.stdout)
        atexit.register(self.close)
        with self.conversation():
            self._greet()

    def _greet(self) -> None:
        line = next((line for line in self._from if line.startswith(_GREETING)), None)
        if line is None:
            raise self._obituary()
        if line.removeprefix(_GREETING).strip() != _PROTOCOL:
            raise NotChecked(f"{_command()} and this package are not of the same release")

    @property
    def alive(self) -> bool:
        return self._owner == os.getpid() and self._process.poll() is None

    @contextlib.contextmanager
    def conversation(self) -> Iterator[None]:
        """Ends the server if this is broken off, since its next reply would be a stale one."""
        with self._lock:
            try:
                yield
            except BaseException:
                self.close()
                raise

    def ask(self, request: Message) -> Message:
        """The reply to a request, or the error in it."""
        __tracebackhide__ = True
        with self.conversation():
            reply = self.exchange(request)
        return unless_error(reply)

    def exchange(self, request: Message) -> Message:
        try:
            self._send(request)
            return self._receive()
        except (BrokenPipeError, EOFError):
            raise self._obituary() from None

    def _send(self, message: Message) -> None:
        blobs: list[memoryview] = []

        def aside(value: object) -> object:
            if not isinstance(value, memoryview):
                return _plain(value)
            blobs.append(value)
            return {"blob": len(blobs)}

        parts = [memoryview(json.dumps(message, default=aside).encode()), *blobs]
        self._to.write(" ".join(str(part.nbytes) for part in parts).encode() + b"\n")
        self._to.writelines(parts)
        self._to.flush()

    def _receive(self) -> Message:
        sizes = [int(size) for size in self._from.readline().split()]
        parts = [self._from.read(size) for size in sizes]
        if not sizes or sizes != [len(part) for part in parts]:
            raise EOFError

        def restored(members: Message) -> object:
            return memoryview(parts[members["blob"]]) if "blob" in members else members

        return cast(Message, json.loads(parts[0], object_hook=restored))

    def _obituary(self) -> NotChecked:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(20)
        self._log.seek(0)
        last = self._log.read().decode(errors="replace").splitlines()[-12:]
        ending = f"'{_command()} serve' ended with code {self._process.returncode}"
        return NotChecked("\n  ".join([ending, *last]))

    def close(self) -> None:
        if self._owner != os.getpid():
            return
        self._process.terminate()
        for stream in (self._to, self._from, self._log):
            with contextlib.suppress(BrokenPipeError):
                stream.close()
        self._process.wait()


def _plain(value: object) -> object:
    """A claim may be written with any collections, and with the libraries' numbers and types."""
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, type) and issubclass(value, np.generic):
        return value.__name__
    if isinstance(value, Collection):
        return list(value)
    return str(value).removeprefix("torch.")


def unless_error(reply: Message) -> Message:
    __tracebackhide__ = True
    if "error" in reply:
        raise _ERRORS.get(reply["exit"], RuntimeError)(reply["error"])
    return reply


def _command() -> str:
    named = os.environ.get("ASSAY")
    found = shutil.which(os.path.expanduser(named or "assay"))
    if found is None:
        raise NotChecked(
            f"$ASSAY is '{named}', which is no program"
            if named
            else "the command 'assay' is not on PATH; put it there, or set $ASSAY to its path"
        )
    return found


_current: Server | None = None


def server() -> Server:
    """Starts it at the first use, and again if it has ended."""
    global _current
    if _current is None or not _current.alive:
        _current = Server()
    return _current
