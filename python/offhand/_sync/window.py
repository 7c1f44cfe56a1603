# Generated from _async/window.py by scripts/generate-libraries. Do not edit.
"""A window with its dialogs and menus."""

from __future__ import annotations

import time
import uuid
from collections.abc import Callable, Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Unpack

from .._options import CallOptions
from .._values import Value, as_text
from ..errors import InvalidArgsError, WindowNotFoundError
from ..types import Acted, Event, Filled, WindowInfo
from .channel import Channel, Handler
from .commands import Commands
from .locator import Container, Locator


def listen(channel: Channel, timeout: float | None) -> Iterator[Event]:
    """The events from now on, until the timeout."""
    args = {"stream": uuid.uuid4().hex}
    # The first call notes how things are, so that nothing is missed before the iteration begins.
    first = channel.call("events", args, {"timeout": 0})
    end = None if timeout is None else time.monotonic() + timeout / 1000

    def iterate(events: list[Event]) -> Iterator[Event]:
        is_last = False
        while True:
            yield from events
            if is_last:
                return
            left = None if end is None else max(0.0, end - time.monotonic()) * 1000
            is_last = left == 0
            events = (channel.call("events", args, {"timeout": left})).data["events"]

    return iterate(first.data["events"])


def _selector(locator: Locator | None) -> str | None:
    return None if locator is None else locator.selector


class Window(Container):
    """A window with its dialogs and menus. Where a name is in both, the dialog in front counts."""

    def __repr__(self) -> str:
        return f"<Window {self._channel.scope.app or self._channel.scope.window!r}>"

    @property
    def commands(self) -> Commands:
        """Every command of the command line, in this window."""
        return self._commands

    @property
    def main(self) -> Window:
        """The window without its dialogs: an action waits until it can be done there."""
        return self.within("window:")

    def within(self, place: str) -> Window:
        """As a flow's `in`: an action waits until it can be done in this place, such as `dialog:Save*`."""
        return Window(self._channel.with_options(place=place))

    def exists(self, *, timeout: float | None = None) -> bool:
        """Whether it is open now, or within `timeout` milliseconds."""
        try:
            self.info(timeout=timeout or 0)
        except WindowNotFoundError:
            return False
        return True

    def fill(self, fields: Mapping[str, Value], **options: Unpack[CallOptions]) -> Filled:
        """Sets fields, options and ticks by their labels, in order."""
        return self._fill_form(fields, options)

    def press(self, *keys: str, **options: Unpack[CallOptions]) -> Acted:
        """Presses keys such as `Enter` or `Control+S` in turn, in the front dialog or the window."""
        return self._commands.key(keys, **options)

    def menu(self, path: str, **options: Unpack[CallOptions]) -> Acted:
        """Chooses an item by a path such as `File > Save As`."""
        reply = (self._channel.call("menu", {"path": path}, options)).data
        if "effect" not in reply:
            raise InvalidArgsError(f"{path!r} is a menu", "name one of its items; commands.menu lists them")
        acted: Acted = reply
        return acted

    def prove(
        self,
        shows: Locator | None = None,
        *,
        value: Value | None = None,
        state: str | None = None,
        text: str | None = None,
        gone: Locator | None = None,
        grown: Locator | None = None,
        cleared: Locator | None = None,
        timeout: float | None = None,
    ) -> None:
        """As a flow's `expect`: waits until all of this holds, and some of it is new. It needs `Desktop.watch`."""
        self._commands.expect(
            _selector(shows),
            value=None if value is None else as_text(value),
            state=state,
            text=text,
            gone=_selector(gone),
            grown=_selector(grown),
            cleared=_selector(cleared),
            timeout=timeout,
        )

    def info(self, **options: Unpack[CallOptions]) -> WindowInfo:
        """Its id, title, process, bounds and states as they are now."""
        info: WindowInfo = (self._channel.call("window_info", {}, options)).data
        return info

    def title(self, **options: Unpack[CallOptions]) -> str:
        return (self.info(**options))["title"]

    def snapshot(self, **options: Unpack[CallOptions]) -> str:
        """Its tree, as `offhand snapshot` prints it."""
        return (self._channel.call("snapshot", {}, options)).text

    def screenshot(self, *, path: str | PathLike[str] | None = None, **options: Unpack[CallOptions]) -> bytes:
        """A PNG picture of it, or of its modal dialog."""
        return Path((self._commands.shot(output=path, **options))["path"]).read_bytes()

    def events(self, *, timeout: float | None = None) -> Iterator[Event]:
        """What changes from now on, for `timeout` milliseconds or without end."""
        return listen(self._channel, timeout)

    def add_locator_handler(
        self, locator: Locator, handler: Callable[[Locator], object], *, times: int | None = None
    ) -> None:
        """Whenever `locator` is there while a call waits for its target, runs `handler` and waits until it has gone."""

        def run() -> None:
            handler(locator)
            locator.wait_for(state="hidden")

        self._channel.handlers.by_selector[locator.selector] = Handler(run, times)

    def remove_locator_handler(self, locator: Locator) -> None:
        self._channel.handlers.by_selector.pop(locator.selector, None)

    def close(self, **options: Unpack[CallOptions]) -> Acted:
        """As its close button would. The app may ask about unsaved work."""
        return self._commands.window((self.info(**options))["id"], "close", **options)

    def quit(self, *, force: bool = False, **options: Unpack[CallOptions]) -> Acted:
        """Closes all windows of its app. `force` ends the process, and loses unsaved work."""
        return self._commands.quit(force=force, **options)
