"""The child process that carries out every call. Blocking and asyncio code share it through futures."""

import asyncio
import contextlib
import importlib.metadata
import itertools
import json
import os
import subprocess
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, InvalidStateError
from typing import Any, NamedTuple, TypeVar

from ._error import Error
from .errors import InternalError, NotRunningError

T = TypeVar("T")
__tracebackhide__ = True


class Reply(NamedTuple):
    data: Any
    text: str
    """The same as the command line prints it."""


def find_binary() -> str:
    """The program that `OFFHAND_BINARY` names, or else the one in this package's wheel."""
    if named := os.environ.get("OFFHAND_BINARY"):
        return named
    with contextlib.suppress(importlib.metadata.PackageNotFoundError):
        for file in importlib.metadata.files("offhand") or ():
            if file.name in ("offhand", "offhand.exe"):
                return os.path.realpath(file.locate())
    raise NotRunningError("the offhand program is not installed", "install the wheel, or set OFFHAND_BINARY")


class Bridge:
    """Runs `offhand bridge`, which ends when its input closes."""

    def __init__(self, flags: Sequence[str]) -> None:
        program = find_binary()
        try:
            # In a group of its own it outlives Ctrl+C, and can take a private desktop down.
            self._process = subprocess.Popen(
                [program, "bridge", "--json", *flags],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
        except OSError as cause:
            raise NotRunningError(f"cannot start {program}: {cause}", "install offhand again") from cause
        assert self._process.stdin and self._process.stdout
        self._input = self._process.stdin
        self._output = self._process.stdout
        self._ids = itertools.count(1)
        self._pending: dict[int, Future[Reply]] = {}
        self._lock = threading.Lock()
        self._failure: Error | None = None
        self._has_ended = False
        self._ended: Future[Error | None] = Future()
        self._ended.set_running_or_notify_cancel()
        threading.Thread(target=self._read_replies, name="offhand", daemon=True).start()

    def send(self, command: str, args: Mapping[str, object], options: Mapping[str, object]) -> Future[Reply]:
        """Starts a call. Cancelling the future gives it up."""
        number = next(self._ids)
        request = {"id": number, "command": command, "args": _given(args), "options": _given(options)}
        line = _encode({**request, "cwd": os.getcwd()})
        future: Future[Reply] = Future()
        with self._lock:
            if self._has_ended or self._input.closed:
                raise self._failure or NotRunningError("this Desktop is closed", "make a new one")
            self._pending[number] = future
        self._write(line)

        def pass_on_cancel(done: Future[Reply]) -> None:
            if done.cancelled():
                self._write(_encode({"id": number, "command": "cancel"}))

        future.add_done_callback(pass_on_cancel)
        return future

    def close(self) -> Future[Error | None]:
        """Gives up the calls under way. The future has the error with which the process ended, if any."""
        self._write(_encode({"id": 0, "command": "close"}))
        with contextlib.suppress(OSError):
            self._input.close()
        return self._ended

    def _write(self, line: bytes) -> None:
        # If the process has ended, the reader fails the call.
        with contextlib.suppress(OSError, ValueError):
            self._input.write(line)
            self._input.flush()

    def _read_replies(self) -> None:
        try:
            for line in self._output:
                self._deliver(json.loads(line))
        finally:
            self._end()

    def _deliver(self, reply: dict[str, Any]) -> None:
        error = Error.from_json(reply["error"], reply.get("data")) if reply["error"] else None
        if "id" not in reply:
            self._failure = error
            return
        with self._lock:
            future = self._pending.pop(reply["id"])
        # It may have been cancelled.
        with contextlib.suppress(InvalidStateError):
            if error:
                future.set_exception(error)
            else:
                future.set_result(Reply(reply["data"], reply["text"]))

    def _end(self) -> None:
        self.close()
        self._output.close()
        status = self._process.wait()
        with self._lock:
            self._has_ended = True
        lost = InternalError(f"offhand has ended with status {status}", "look at the app before you go on", "unsafe")
        for future in self._pending.values():
            with contextlib.suppress(InvalidStateError):
                future.set_exception(self._failure or lost)
        self._ended.set_result(self._failure)


def _given(values: Mapping[str, object]) -> dict[str, object]:
    return {name: value for name, value in values.items() if value is not None}


def _encode(request: Mapping[str, object]) -> bytes:
    return json.dumps(request, ensure_ascii=False, allow_nan=False, default=os.fspath).encode() + b"\n"


async def result_async(future: Future[T]) -> T:
    return await asyncio.wrap_future(future)


def result_sync(future: Future[T]) -> T:
    try:
        return future.result()
    finally:
        # After Ctrl+C, an action must not happen later.
        future.cancel()
