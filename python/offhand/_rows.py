"""What the blocking and the asyncio run over rows share, and the little in which they differ."""

import asyncio
import contextlib
import inspect
import os
import signal
import threading
import traceback
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, as_completed
from os import PathLike
from pathlib import Path
from typing import TypedDict

from ._error import Error
from ._values import Value, as_text

Rows = str | PathLike[str] | Iterable[Mapping[str, Value]]
"""A CSV, .xlsx or .ods file, or the rows themselves."""


class Row(dict[str, str]):
    """The cells of one row, by their columns."""

    number: int
    """From 1."""
    job: int
    """The number of its desktop, from 1."""
    results: dict[str, object]
    """Columns to add to the result file. They are kept also if the row fails."""

    def __init__(self, cells: Iterable[tuple[str, str]], number: int, job: int) -> None:
        super().__init__(cells)
        self.number = number
        self.job = job
        self.results = {}


class TableOptions(TypedDict, total=False):
    """How a file of rows is read."""

    columns: Sequence[str]
    """The columns that a row is to have. They also tell the sheet and the header. By default a row has all."""
    sheet: str
    encoding: str
    accept: Sequence[int]
    """Rows to enter although they look like no data."""


class RowOptions(TableOptions, total=False):
    """The flags of `offhand run --each`."""

    out: str | PathLike[str]
    html: str | PathLike[str]
    junit: str | PathLike[str]
    resume: bool
    redo: Sequence[int]
    restart: bool
    keep_going: bool
    limit: int
    jobs: int
    keep_failed: bool
    shard: str
    name: str
    """What the journal and the reports know the job by. By default the function's file and name."""


def name_of(function: Callable[..., object]) -> str:
    function = inspect.unwrap(getattr(function, "func", function))
    name = getattr(function, "__qualname__", type(function).__qualname__)
    code = getattr(function, "__code__", None)
    return f"{os.path.realpath(code.co_filename)}:{name}" if code else name


def table_arguments(rows: Rows, options: Mapping[str, object]) -> dict[str, object]:
    """What a request says of its rows and flags."""
    flags = {name: value for name, value in options.items() if value is not None}
    arguments = {"columns": flags.pop("columns", None), "run": flags}
    if isinstance(accepted := flags.get("accept"), Iterable):
        flags["accept"] = [str(number) for number in accepted]
    if isinstance(rows, str | PathLike):
        flags["each"] = rows
    else:
        arguments["records"] = [{name: as_text(value) for name, value in row.items()} for row in rows]
    return arguments


def _unicode(text: object) -> str:
    return str(text).encode(errors="replace").decode()


def _describe(raised: Exception) -> dict[str, object]:
    if isinstance(raised, Error):
        texts = {"message": _unicode(raised.message), "hint": _unicode(raised.hint)}
        return {"error": {"code": raised.code, "retry": raised.retry, "candidates": raised.candidates, **texts}}
    if isinstance(raised, AssertionError):
        return {"assertion": _unicode(raised) or "an assertion has failed"}
    return {"other": _unicode(f"{type(raised).__name__}: {raised}")}


def _place(raised: Exception) -> str | None:
    """The last line of the program that was under way."""
    frames = traceback.extract_tb(raised.__traceback__)
    own = [frame for frame in frames if not Path(frame.filename).is_relative_to(Path(__file__).parent)]
    return _unicode(f"{Path(own[-1].filename).name}:{own[-1].lineno}") if own else None


def ending(raised: Exception | None, results: Mapping[str, object]) -> dict[str, object]:
    """What the run is told of a function that has ended."""
    texts = [(_unicode(title), _unicode(value)) for title, value in results.items() if value is not None]
    if raised is None:
        return {"results": texts}
    return {"results": texts, "raised": _describe(raised), "place": _place(raised)}


def check_finished(returned: object) -> None:
    """A function that has only made a coroutine or a generator has done none of its work."""
    if inspect.iscoroutine(returned):
        returned.close()
        raise TypeError("the function has returned a coroutine; await it, with the Desktop of offhand.async_api")
    if inspect.isgenerator(returned):
        raise TypeError("the function is a generator")


async def serve_jobs_async(serve: Callable[[int], Awaitable[None]], count: int, stop: threading.Event) -> None:
    """Serves each desktop in a task. A first cancellation sets `stop`, and is raised once they have ended."""
    serving = asyncio.gather(*(serve(job) for job in range(1, count + 1)))
    try:
        await asyncio.shield(serving)
    except asyncio.CancelledError:
        stop.set()
        await serving
        raise


@contextlib.contextmanager
def _deferring_interrupt(stop: threading.Event) -> Iterator[None]:
    is_main_thread = threading.current_thread() is threading.main_thread()
    if not is_main_thread or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return

    def on_interrupt(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        stop.set()

    signal.signal(signal.SIGINT, on_interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    if stop.is_set():
        raise KeyboardInterrupt


def _in_thread(serve: Callable[[int], None], job: int) -> Future[None]:
    """Not in a pool, whose threads would keep an interrupted program from ending."""
    future: Future[None] = Future()

    def run() -> None:
        try:
            serve(job)
        except BaseException as raised:  # noqa: BLE001 (the calling thread raises it)
            future.set_exception(raised)
        else:
            future.set_result(None)

    threading.Thread(target=run, name=f"offhand job {job}", daemon=True).start()
    return future


def serve_jobs_sync(serve: Callable[[int], None], count: int, stop: threading.Event) -> None:
    """Serves one desktop in this thread, or each of several in its own. A first Ctrl+C is put off likewise."""
    with _deferring_interrupt(stop):
        if count == 1:
            serve(1)
            return
        for future in as_completed([_in_thread(serve, job) for job in range(1, count + 1)]):
            future.result()
