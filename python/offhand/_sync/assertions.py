# Generated from _async/assertions.py by scripts/generate-libraries. Do not edit.
"""`expect`: assertions that wait. The service does the waiting."""

from __future__ import annotations

from collections.abc import Mapping
from typing import overload

from .._values import Value, as_text
from ..errors import TimeoutError
from .channel import Channel
from .locator import Locator
from .window import Window

# pytest then shows the test's own line.
__tracebackhide__ = True


class _Assertions:
    def __init__(self, subject: Locator | Window, message: str | None) -> None:
        self._subject = subject
        self._message = message
        self._channel: Channel = subject._channel
        self._target = subject._selector or None

    def _wait(self, claim: str, conditions: Mapping[str, object], timeout: float | None) -> None:
        try:
            self._channel.call("wait", {"target": self._target, **conditions}, {"timeout": timeout})
        except TimeoutError as error:
            lead = self._message or f"expected {self._subject!r} {claim}"
            raise AssertionError(f"{lead}: {error.message}") from None

    def to_contain_text(self, text: str, *, timeout: float | None = None) -> None:
        """It or something in it has this as part of its text, in any case."""
        self._wait(f"to contain {text!r}", {"text": text}, timeout)

    def not_to_contain_text(self, text: str, *, timeout: float | None = None) -> None:
        self._wait(f"not to contain {text!r}", {"text": text, "negated": True}, timeout)


class WindowAssertions(_Assertions):
    def to_have_title(self, part: str, *, timeout: float | None = None) -> None:
        """It has this as part of its title, in any case."""
        self._wait(f"to have {part!r} in its title", {"title": part}, timeout)


class LocatorAssertions(_Assertions):
    def to_be_visible(self, *, timeout: float | None = None) -> None:
        """It is in the window, though it may be scrolled out of view."""
        self._wait("to be visible", {}, timeout)

    def to_be_hidden(self, *, timeout: float | None = None) -> None:
        self._wait("to be hidden", {"count": 0}, timeout)

    def not_to_be_visible(self, *, timeout: float | None = None) -> None:
        self.to_be_hidden(timeout=timeout)

    def not_to_be_hidden(self, *, timeout: float | None = None) -> None:
        self.to_be_visible(timeout=timeout)

    def to_have_state(self, state: str, *, timeout: float | None = None) -> None:
        """Any state of a snapshot, such as `expanded`."""
        self._wait(f"to be {state}", {"state": state}, timeout)

    def not_to_have_state(self, state: str, *, timeout: float | None = None) -> None:
        self._wait(f"not to be {state}", {"state": f"not-{state}"}, timeout)

    def to_be_enabled(self, *, timeout: float | None = None) -> None:
        self.to_have_state("enabled", timeout=timeout)

    def not_to_be_enabled(self, *, timeout: float | None = None) -> None:
        self.to_be_disabled(timeout=timeout)

    def to_be_disabled(self, *, timeout: float | None = None) -> None:
        self.to_have_state("disabled", timeout=timeout)

    def not_to_be_disabled(self, *, timeout: float | None = None) -> None:
        self.to_be_enabled(timeout=timeout)

    def to_be_checked(self, *, timeout: float | None = None) -> None:
        self.to_have_state("checked", timeout=timeout)

    def not_to_be_checked(self, *, timeout: float | None = None) -> None:
        self.to_have_state("unchecked", timeout=timeout)

    def to_be_focused(self, *, timeout: float | None = None) -> None:
        self.to_have_state("focused", timeout=timeout)

    def not_to_be_focused(self, *, timeout: float | None = None) -> None:
        self.not_to_have_state("focused", timeout=timeout)

    def to_have_value(self, value: Value, *, timeout: float | None = None) -> None:
        """The app may write a number or a date its own way."""
        self._wait(f"to have the value {value!r}", {"value": as_text(value)}, timeout)

    def not_to_have_value(self, value: Value, *, timeout: float | None = None) -> None:
        self._wait(f"not to have the value {value!r}", {"value": as_text(value), "negated": True}, timeout)

    def to_have_text(self, text: str, *, timeout: float | None = None) -> None:
        self._wait(f"to have the text {text!r}", {"value": text}, timeout)

    def not_to_have_text(self, text: str, *, timeout: float | None = None) -> None:
        self._wait(f"not to have the text {text!r}", {"value": text, "negated": True}, timeout)

    def to_be_empty(self, *, timeout: float | None = None) -> None:
        self._wait("to be empty", {"value": ""}, timeout)

    def not_to_be_empty(self, *, timeout: float | None = None) -> None:
        self._wait("not to be empty", {"value": "", "negated": True}, timeout)

    def to_have_rows(self, count: int, *, timeout: float | None = None) -> None:
        """A table or list has this many rows, in view or not."""
        self._wait(f"to have {count} rows", {"rows": count}, timeout)

    def not_to_have_rows(self, count: int, *, timeout: float | None = None) -> None:
        self._wait(f"not to have {count} rows", {"rows": count, "negated": True}, timeout)

    def to_have_count(self, count: int, *, timeout: float | None = None) -> None:
        self._wait(f"to have {count} matches", {"count": count}, timeout)

    def not_to_have_count(self, count: int, *, timeout: float | None = None) -> None:
        self._wait(f"not to have {count} matches", {"count": count, "negated": True}, timeout)


@overload
def expect(subject: Locator, message: str | None = None) -> LocatorAssertions: ...


@overload
def expect(subject: Window, message: str | None = None) -> WindowAssertions: ...


def expect(subject: Locator | Window, message: str | None = None) -> LocatorAssertions | WindowAssertions:
    """Assertions that wait until they hold, and raise `AssertionError` at the timeout."""
    if isinstance(subject, Locator):
        return LocatorAssertions(subject, message)
    return WindowAssertions(subject, message)
