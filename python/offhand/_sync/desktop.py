# Generated from _async/desktop.py by scripts/generate-libraries. Do not edit.
"""The connection to one desktop."""

from __future__ import annotations

import base64
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Self, Unpack

from .._bridge import Bridge, result_sync
from .._options import CallOptions
from .._rows import RowOptions, Rows
from .._tools import ToolDefinitions, ToolResult
from .._values import environment
from ..types import Event, Launched, RowOutcome
from .channel import Channel, Handlers, Scope
from .commands import Commands
from .rows import JobFunction, RowFunction, Run
from .window import Window, listen


class Desktop:
    """The desktop that this program is on, or the private one of this `name` or of `OFFHAND_DESKTOP`.

    `timeout` is the default for calls into its windows, in milliseconds. `profile` narrows the profile in force.
    """

    def __init__(
        self,
        name: str | None = None,
        *,
        timeout: float | None = None,
        foreground: bool = False,
        profile: str | PathLike[str] | None = None,
    ) -> None:
        flags = [] if name is None else [f"--desktop={name}"]
        self._open([*flags, "--foreground"] if foreground else flags, timeout, profile)

    @classmethod
    def private(
        cls,
        *,
        size: tuple[int, int] | None = None,
        timeout: float | None = None,
        profile: str | PathLike[str] | None = None,
    ) -> Self:
        """A new desktop without a screen. It ends with all its apps on `close`, or when this program ends."""
        flags = ["--private"] if size is None else ["--private", f"--size={size[0]}x{size[1]}"]
        desktop = cls.__new__(cls)
        desktop._open(flags, timeout, profile)
        return desktop

    def _open(self, flags: list[str], timeout: float | None, profile: str | PathLike[str] | None) -> None:
        self._bridge = Bridge(flags if profile is None else [*flags, f"--profile={os.fspath(profile)}"])
        self._channel = Channel(self._bridge, {})
        self._timeout = timeout

    def __enter__(self) -> Self:
        try:
            self.name()
        except BaseException:
            self._bridge.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Gives up the calls under way, and releases held keys. A desktop from `private` ends."""
        if error := result_sync(self._bridge.close()):
            raise error

    def name(self) -> str | None:
        """The name of a private desktop, as `offhand desktop view` takes it."""
        name: str | None = (self._channel.call("hello", {}, {})).data["desktop"]
        return name

    @property
    def commands(self) -> Commands:
        """Every command of the command line. One that needs a window takes the one that was last used."""
        return Commands(self._channel)

    def window(self, title: str | None = None, *, app: str | int | None = None) -> Window:
        """The one window with this id or this in its title, or of this app. The first call waits for it."""
        scope = Scope(title, None if app is None else str(app))
        return Window(replace(self._channel, scope=scope, handlers=Handlers()).with_options(timeout=self._timeout))

    def wait_for_window(
        self, title: str | None = None, *, app: str | int | None = None, timeout: float | None = None
    ) -> Window:
        """Waits for a window or a dialog, and gives the window that it is or belongs to."""
        info = self.window(title, app=app).info(timeout=timeout)
        return self.window(info["owner"] or info["id"])

    def windows(self, **options: Unpack[CallOptions]) -> list[Window]:
        """The open windows without their dialogs, front first."""
        listed = (self.commands.windows(**options))["windows"]
        return [self.window(window["id"]) for window in listed if window["owner"] is None]

    def launch(
        self,
        app: str | PathLike[str],
        *args: str | PathLike[str],
        cwd: str | PathLike[str] | None = None,
        env: Mapping[str, str] | None = None,
        **options: Unpack[CallOptions],
    ) -> Window:
        """Starts an app, and gives its window once that has loaded. `env` adds to this program's variables."""
        spec = {"app": app, "args": args, "folder": cwd, "env": environment(env or {})}
        launched: Launched = (self._channel.call("launch", spec, options)).data
        return self.window(launched["window"]["owner"] or launched["window"]["id"])

    def screenshot(self, *, path: str | PathLike[str] | None = None, **options: Unpack[CallOptions]) -> bytes:
        """A PNG picture of all windows that the profile lets this program see."""
        return Path((self.commands.shot(screen=True, output=path, **options))["path"]).read_bytes()

    def events(self, *, timeout: float | None = None) -> Iterator[Event]:
        """Windows and notifications as they come and go from now on, for `timeout` milliseconds or without end."""
        return listen(self._channel, timeout)

    @contextmanager
    def watch(self) -> Iterator[None]:
        """Notes what the apps show during the block, so that `Window.prove` can tell what is new."""
        self._channel.call("begin_watch", {}, {})
        try:
            yield
        finally:
            self._channel.call("end_watch", {}, {})

    def run_rows(
        self,
        rows: Rows,
        enter: RowFunction,
        *,
        setup: JobFunction | None = None,
        teardown: JobFunction | None = None,
        on_failure: RowFunction | None = None,
        **options: Unpack[RowOptions],
    ) -> list[RowOutcome]:
        """Calls `enter` for each row, as `offhand run --each` plays a flow. Unless all end ok it raises an error."""
        functions = {"row": enter, "setup": setup, "teardown": teardown, "on_failure": on_failure}
        return Run(self, rows, functions, options).finish()

    def list_tools(self) -> ToolDefinitions:
        """The tools of the MCP server, for an agent framework that does not speak MCP."""
        definitions: ToolDefinitions = (self._channel.call("list_tools", {}, {})).data
        return definitions

    def call_tool(self, name: str, arguments: Mapping[str, object] | str) -> ToolResult:
        """Runs a model's call, confined as over MCP. A failure is a result for the model to read."""
        result = (self._channel.call("call_tool", {"name": name, "arguments": arguments}, {})).data
        if image := result.get("image"):
            return ToolResult(result["text"], result["is_error"], base64.b64decode(image["data"]), image["mimeType"])
        return ToolResult(result["text"], result["is_error"])
