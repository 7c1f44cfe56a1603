"""The program's side of a run over rows. The run itself is in offhand, and says which function is due."""

from __future__ import annotations

import contextlib
import copy
import threading
import uuid
from collections.abc import Awaitable, Callable, Mapping
from typing import TYPE_CHECKING, Any

from .._bridge import result_async
from .._error import Error
from .._rows import Row, RowOptions, Rows, check_finished, ending, name_of, serve_jobs_async, table_arguments
from ..errors import NotRunningError
from ..types import RowOutcome

if TYPE_CHECKING:
    from .desktop import Desktop

RowFunction = Callable[["Desktop", Row], Awaitable[object]]
JobFunction = Callable[["Desktop", int], Awaitable[object]]
# The run refuses more.
MAX_JOBS = 64


class Run:
    """Begins a run. `functions` has them by their roles."""

    def __init__(self, desktop: Desktop, rows: Rows, functions: Mapping[str, Any], options: RowOptions) -> None:
        self._desktop = desktop
        self._bridge = desktop._bridge
        self._functions = {role: function for role, function in functions.items() if function}
        self._jobs = options.get("jobs")
        self._name = uuid.uuid4().hex
        self._stop = threading.Event()
        self._first_raised: Exception | None = None

        flags: dict[str, object] = {**options}
        flags["file"] = flags.pop("name", None) or name_of(self._functions["row"])
        present = {f"has_{role}": True for role in self._functions if role != "row"}
        self._reply = self._bridge.send("run_rows", table_arguments(rows, flags) | present, self._for_job(1))

    def _for_job(self, job: int) -> dict[str, object]:
        return {"job": {"run": self._name, "number": job}}

    def _desktop_of(self, job: int) -> Desktop:
        if self._jobs is None:
            return self._desktop
        desktop = copy.copy(self._desktop)
        desktop._channel = desktop._channel.with_options(**self._for_job(job))
        return desktop

    async def _call(self, due: dict[str, Any], desktop: Desktop, job: int) -> dict[str, object]:
        row = Row(due["cells"], due["row"] or 0, job)
        try:
            check_finished(await self._functions[due["role"]](desktop, row if due["row"] else job))
        except Exception as raised:  # noqa: BLE001 (it fails its row)
            self._first_raised = self._first_raised or raised
            return ending(raised, row.results)
        return ending(None, row.results)

    async def _serve(self, job: int) -> None:
        desktop = self._desktop_of(job)
        ended: dict[str, object] = {}
        while True:
            if self._stop.is_set():
                self._reply.cancel()
            due = (await result_async(self._bridge.send("next_function", ended, self._for_job(job)))).data
            if due is None:
                return
            ended = await self._call(due, desktop, job)

    def _leave(self) -> None:
        with contextlib.suppress(Error):
            self._bridge.send("leave_rows", {}, self._for_job(1))

    async def finish(self) -> list[RowOutcome]:
        try:
            await serve_jobs_async(self._serve, min(self._jobs or 1, MAX_JOBS), self._stop)
        except Error:
            # The connection has ended, and the run's own reply says what that means for its rows.
            self._leave()
        except BaseException:
            self._leave()
            raise
        if self._reply.cancelled():
            raise NotRunningError("the Desktop was closed as the run stopped", "run it again with resume", "unsafe")
        try:
            outcomes: list[RowOutcome] = (await result_async(self._reply)).data["rows"]
        except Error as error:
            raise error from self._first_raised
        return outcomes
