"""Rows as Temporal activities, for many machines. It needs `pip install offhand[temporal]`."""

import asyncio
import contextlib
import hashlib
import json
import uuid
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, NotRequired, TypeVar, Unpack

from temporalio import activity, workflow
from temporalio.client import Client, WorkflowHandle
from temporalio.common import RetryPolicy, WorkflowIDReusePolicy
from temporalio.exceptions import ActivityError, CancelledError, WorkflowAlreadyStartedError
from temporalio.worker import Worker

from . import Desktop, async_api
from ._bridge import Bridge, result_async
from ._error import Error
from ._rows import Row, Rows, TableOptions, table_arguments
from .errors import InvalidArgsError
from .types import RowOutcome

__all__ = ["WorkerOutcome", "enter_rows", "serve_rows"]

AnyDesktop = TypeVar("AnyDesktop", Desktop, async_api.Desktop)

ACTIVITY = "offhand.enter_row"
# These keep a workflow within Temporal's default limits on pending activities, payloads and history.
MAX_ROWS = 1000
MAX_BYTES = 1_000_000
MAX_MESSAGE_LENGTH = 500
# A worker gives up after this many rows in a row that are not ok, as a run does.
MAX_FAILURES = 10
# How many workers a row is offered to, if each hands it back untouched.
MAX_OFFERS = 10
# A row that has begun is never cut off by its worker.
LONGEST_ROW = timedelta(hours=24)


class WorkerOutcome(RowOutcome):
    """What came of one row. Its `snapshot` and `screenshot` are files on its worker's machine."""

    worker: NotRequired[str]
    """The identity of the Temporal client that has answered for it."""


@dataclass
class Batch:
    rows: list[list[tuple[str, str]]]
    task_queue: str
    row_seconds: float
    silence_seconds: float


@dataclass
class Task:
    number: int
    cells: list[tuple[str, str]]


def _error_info(error: Error) -> dict[str, object]:
    return {"code": error.code, "retry": error.retry, "message": error.message, "hint": error.hint}


def _is_of_teardown(error: Error) -> bool:
    return error.message.startswith("the teardown")


def _lost(number: int, cause: BaseException | None) -> dict[str, Any]:
    message = f"its worker has not said how it ended: {cause}"
    error = {"code": "TIMEOUT", "retry": "unsafe", "message": message, "hint": "see in the app whether it has the row"}
    return {"row": number, "status": "in_doubt", "elapsed_ms": 0, "error": error}


@workflow.defn(name="offhand.enter_rows", sandboxed=False)
class EnterRows:
    @workflow.run
    async def run(self, batch: Batch) -> list[dict[str, Any]]:
        tasks = [Task(number, cells) for number, cells in enumerate(batch.rows, start=1)]
        return await asyncio.gather(*(self._enter(task, batch) for task in tasks))

    async def _enter(self, task: Task, batch: Batch) -> dict[str, Any]:
        for _ in range(MAX_OFFERS):
            try:
                outcome: dict[str, Any] = await workflow.execute_activity(
                    ACTIVITY,
                    task,
                    task_queue=batch.task_queue,
                    start_to_close_timeout=timedelta(seconds=batch.row_seconds),
                    heartbeat_timeout=timedelta(seconds=batch.silence_seconds),
                    # The app may have the row, whatever has become of its worker.
                    retry_policy=RetryPolicy(maximum_attempts=1),
                    summary=f"row {task.number}",
                )
            except ActivityError as error:
                if isinstance(error.cause, CancelledError):
                    raise
                return _lost(task.number, error.cause)
            if outcome["status"] != "not_run":
                break
        return outcome


class _Desk:
    """One desktop's activity. Each row is a run of its own, with the setup and the teardown."""

    def __init__(self, run_row: Callable[[Task, bool], Any], identity: str, keep_going: bool) -> None:
        self._run_row = run_row
        self._identity = identity
        self._keep_going = keep_going
        self._failures = 0
        self.given_up: asyncio.Future[Error] = asyncio.get_running_loop().create_future()

    def _must_give_up(self, outcome: dict[str, Any], error: Error) -> bool:
        # The next row's teardown would save this one too, unknown to anybody.
        if _is_of_teardown(error):
            return True
        is_paused = outcome.get("error", {}).get("code") == "PAUSED"
        has_failed = outcome["status"] in ("failed", "in_doubt") and not self._keep_going
        return is_paused or has_failed or outcome["status"] == "not_run" or self._failures == MAX_FAILURES

    async def _enter(self, task: Task) -> dict[str, Any]:
        try:
            [outcome] = await self._run_row(task, self._failures > 0)
        except Error as error:
            status = "in_doubt" if error.retry == "unsafe" else "not_run"
            [outcome] = (error.data or {}).get("rows") or [{"status": status, "elapsed_ms": 0}]
            if outcome["status"] in ("not_run", "in_doubt") or _is_of_teardown(error):
                outcome.setdefault("error", _error_info(error))
            self._failures += 1
            if self._must_give_up(outcome, error) and not self.given_up.done():
                self.given_up.set_result(error)
                # Otherwise the worker could take one more row.
                await activity.wait_for_worker_shutdown()
        else:
            self._failures = 0
        return {**outcome, "row": task.number, "worker": self._identity}

    @activity.defn(name=ACTIVITY)
    async def enter_row(self, task: Task) -> dict[str, Any]:
        entering = asyncio.ensure_future(self._enter(task))
        while not entering.done():
            activity.heartbeat()
            # Also a row that the server has given up is seen through, and keeps the next off the desktop.
            with contextlib.suppress(asyncio.CancelledError):
                await asyncio.wait([entering], timeout=0.5)
        outcome = entering.result()
        outcome.pop("typed", None)
        if error := outcome.get("error"):
            error.pop("candidates", None)
            error["message"] = error["message"][:MAX_MESSAGE_LENGTH]
        return outcome


class _Numbered:
    """The same function for a run of one row, which is to have its number in the batch."""

    def __init__(self, function: Callable[..., object], number: int) -> None:
        self._function = function
        self._number = number
        self.was_called = False

    def __call__(self, desktop: object, row: Row) -> Any:
        self.was_called = True
        row.number = self._number
        return self._function(desktop, row)


async def serve_rows(
    client: Client,
    desktop: AnyDesktop,
    enter: Callable[[AnyDesktop, Row], object],
    *,
    task_queue: str,
    setup: Callable[[AnyDesktop, int], object] | None = None,
    teardown: Callable[[AnyDesktop, int], object] | None = None,
    on_failure: Callable[[AnyDesktop, Row], object] | None = None,
    keep_going: bool = False,
) -> None:
    """Enters the rows of a task queue on this desktop, one at a time. If cancelled, it finishes its row first.

    It raises the error with which it gives up: that of the setup, the teardown, a pause, or without `keep_going` a row.
    """
    # The server is the journal. Of the desktop's own, each row replaces the last.
    name = f"{task_queue} {uuid.uuid4().hex}"
    thread = ThreadPoolExecutor(1, thread_name_prefix="offhand row")

    async def run_row(task: Task, follows_failure: bool) -> Any:
        numbered = _Numbered(enter, task.number)
        recover = _Numbered(on_failure, task.number) if on_failure else None
        options: dict[str, Any] = {"name": name, "restart": True, "follows_failure": follows_failure}
        options |= {"setup": setup, "teardown": teardown, "on_failure": recover}

        def run() -> Any:
            return desktop.run_rows([dict(task.cells)], numbered, **options)

        try:
            return await (run() if isinstance(desktop, async_api.Desktop) else asyncio.wrap_future(thread.submit(run)))
        except Error as error:
            # However the run has ended, no other worker may get this row.
            if numbered.was_called:
                error.retry = "unsafe"
            raise

    desk = _Desk(run_row, client.identity, keep_going)
    worker = Worker(
        client,
        task_queue=task_queue,
        activities=[desk.enter_row],
        # So a busy worker asks for no row, and a slow one holds none back.
        max_concurrent_activities=1,
        graceful_shutdown_timeout=LONGEST_ROW,
    )
    with thread:
        async with worker:
            error = await desk.given_up
    raise error


async def _read(rows: Rows, options: TableOptions) -> list[list[tuple[str, str]]]:
    bridge = Bridge([])
    try:
        reply = await result_async(bridge.send("read_rows", table_arguments(rows, options), {}))
    finally:
        await result_async(bridge.close())
    cells: list[list[tuple[str, str]]] = reply.data
    if len(cells) > MAX_ROWS or len(json.dumps(cells)) > MAX_BYTES:
        message = f"a workflow takes {MAX_ROWS} rows and {MAX_BYTES} bytes; nothing was run"
        raise InvalidArgsError(message, "split the rows over several ids, or name fewer columns")
    return cells


async def _start_or_join(client: Client, batch: Batch, id: str, queue: str) -> WorkflowHandle[Any, Any]:
    digest = hashlib.sha256(json.dumps([batch.task_queue, batch.rows]).encode()).hexdigest()
    with contextlib.suppress(WorkflowAlreadyStartedError):
        once = WorkflowIDReusePolicy.REJECT_DUPLICATE
        return await client.start_workflow(
            EnterRows.run, batch, id=id, task_queue=queue, id_reuse_policy=once, memo={"digest": digest}
        )
    handle = client.get_workflow_handle(id)
    if await (await handle.describe()).memo_value("digest", None) != digest:
        message = f"the workflow {id!r} has other rows or another task queue; nothing was run now"
        raise InvalidArgsError(message, "give new rows a new id, and leave out those that were entered")
    return handle


def _check_all_ok(outcomes: list[WorkerOutcome]) -> None:
    unfinished = [outcome for outcome in outcomes if outcome["status"] != "ok"]
    if not unfinished:
        return
    first = unfinished[0]
    cause = first.get("error")
    code, reason = (cause["code"], cause["message"]) if cause else ("NO_EFFECT", first.get("note"))
    message = f"{len(unfinished)} of {len(outcomes)} rows are not known to be done; row {first['row']}: {reason}"
    hint = "see in the app which of them it lacks, and enter those under a new id"
    raise Error.from_json({"code": code, "retry": "unsafe", "message": message, "hint": hint}, {"rows": outcomes})


async def enter_rows(
    client: Client,
    rows: Rows,
    *,
    id: str,
    task_queue: str,
    row_timeout: timedelta = timedelta(minutes=10),
    heartbeat_timeout: timedelta = timedelta(seconds=30),
    **options: Unpack[TableOptions],
) -> list[WorkerOutcome]:
    """Has the workers of a task queue enter the rows, each at most once. A second call with this id joins the first.

    A row is in doubt if it takes longer than `row_timeout`, or its worker is silent for `heartbeat_timeout`.
    Unless all rows are ok it raises an error, whose `data["rows"]` has their outcomes.
    """
    if min(row_timeout, heartbeat_timeout) < timedelta(seconds=2):
        raise InvalidArgsError("a timeout is under two seconds", "give a longer one")
    batch = Batch(
        await _read(rows, options), task_queue, row_timeout.total_seconds(), heartbeat_timeout.total_seconds()
    )
    # The workflow runs here and not on the desktops, any of which may be slow or gone.
    queue = f"offhand workflow {id}"
    async with Worker(client, task_queue=queue, workflows=[EnterRows]):
        outcomes: list[WorkerOutcome] = await (await _start_or_join(client, batch, id, queue)).result()
    _check_all_ok(outcomes)
    return outcomes
