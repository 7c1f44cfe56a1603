# Generated from _async/channel.py by scripts/generate-libraries. Do not edit.
"""The way of every call into one window or desktop, with the handlers for dialogs that may come."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from .._bridge import Bridge, Reply, result_sync
from ..errors import NotActionableError

# A dialog that comes back more often than this during one call is an error.
MAX_INTERRUPTIONS = 20
# These can do without the window, so they do not wait for it.
WINDOWLESS = {"exists", "events", "window"}
__tracebackhide__ = True


@dataclass
class Handler:
    run: Callable[[], object]
    times: int | None


@dataclass
class Handlers:
    by_selector: dict[str, Handler] = field(default_factory=dict)
    is_running: bool = False


@dataclass
class Scope:
    """Which window is meant. Once it has been found this is its id, since its title may change."""

    window: str | None = None
    app: str | None = None

    def is_unresolved(self) -> bool:
        is_named = self.window is not None or self.app is not None
        return is_named and not re.fullmatch(r"w\d+", self.window or "")


@dataclass(frozen=True)
class Channel:
    bridge: Bridge
    defaults: Mapping[str, object]
    """The options of each call, such as its timeout."""
    scope: Scope = field(default_factory=Scope)
    handlers: Handlers = field(default_factory=Handlers)

    def with_options(self, **options: object) -> "Channel":
        return replace(self, defaults={**self.defaults, **options})

    def call(self, command: str, args: Mapping[str, object], options: Mapping[str, object]) -> Reply:
        options = {**self.defaults, **{name: value for name, value in options.items() if value is not None}}
        if self.scope.is_unresolved() and command not in WINDOWLESS:
            lookup = {**vars(self.scope), "timeout": options.get("timeout"), "job": options.get("job")}
            self.scope.window = (result_sync(self.bridge.send("window_info", {}, lookup))).data["id"]
        options |= vars(self.scope)
        interruptions = 0
        while True:
            watched = None if self.handlers.is_running else list(self.handlers.by_selector)
            try:
                return result_sync(self.bridge.send(command, args, {**options, "yields_to": watched}))
            except NotActionableError as error:
                selector = error.candidates[0].get("handler") if error.candidates else None
                # Setting the first fields of a form again does no harm.
                may_repeat = error.retry == "safe" or command == "fill"
                if selector is None or not may_repeat or interruptions == MAX_INTERRUPTIONS:
                    raise
            interruptions += 1
            self._handle(selector)

    def _handle(self, selector: str) -> None:
        handler = self.handlers.by_selector.get(selector)
        # Another call has come first.
        if handler is None or self.handlers.is_running:
            return
        if handler.times is not None:
            handler.times -= 1
            if handler.times <= 0:
                del self.handlers.by_selector[selector]
        self.handlers.is_running = True
        try:
            handler.run()
        finally:
            self.handlers.is_running = False
