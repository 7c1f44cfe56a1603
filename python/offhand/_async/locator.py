"""Locators: lazy, strict descriptions of an element."""

from __future__ import annotations

import re
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Literal, Unpack, overload

from .._options import CallOptions, Position
from .._values import Value, as_text, check_exact, quote, record_keys
from ..errors import ActionNotSupportedError, InvalidArgsError
from ..types import Acted, Direction, Element, Filled, Hovered, MouseButton, Reading, Role
from .channel import Channel
from .commands import Commands


def _point(position: Position | None) -> str | None:
    return f"{position['x']},{position['y']}" if position else None


class Container:
    """What has elements in it. A name has to match whole, in any case, and is never a pattern."""

    def __init__(self, channel: Channel, selector: str = "") -> None:
        self._channel = channel
        self._selector = selector
        self._commands = Commands(channel)

    def _inside(self, selector: str) -> str:
        return f"{self._selector} > {selector}" if self._selector else selector

    def locator(self, selector: str) -> Locator:
        """By a selector of the command line, such as `Shipping > button:Edit` or `dialog:Save*`."""
        return Locator(self._channel, self._inside(selector))

    def get_by_role(self, role: Role, name: str | None = None) -> Locator:
        return self.locator(f"{role}:{'' if name is None else quote(name)}")

    def get_by_label(self, label: str) -> Locator:
        return self.locator(quote(label))

    def get_by_text(self, text: str) -> Locator:
        return self.locator(quote(text))

    def get_by_test_id(self, test_id: str) -> Locator:
        """By the id that the app's author gave it."""
        return self.locator(f"#{test_id}")

    def button(self, name: str | None = None) -> Locator:
        return self.get_by_role("button", name)

    def checkbox(self, name: str | None = None) -> Locator:
        return self.get_by_role("checkbox", name)

    def combobox(self, name: str | None = None) -> Locator:
        return self.get_by_role("combobox", name)

    def textbox(self, name: str | None = None) -> Locator:
        return self.get_by_role("textbox", name)

    def table(self, name: str | None = None) -> Locator:
        return self.get_by_role("table", name)

    def row(self, text: str | None = None) -> Locator:
        """By the text of any of its cells."""
        return self.get_by_role("row", text)

    def cell(self, address: str) -> Locator:
        """By an address such as `B7`."""
        return self.locator(f"cell:${address}")

    def dialog(self, title: str | None = None) -> Dialog:
        return Dialog(self._channel, self._inside(f"dialog:{'' if title is None else quote(title)}"))

    async def _fill_form(self, fields: Mapping[str, Value], options: CallOptions) -> Filled:
        words = [word for name, value in fields.items() for word in (self._inside(quote(name)), as_text(value))]
        return await self._commands.fill(fields=words, **options)


class Locator(Container):
    """Finds its element anew for each call, and waits for it. If several match, the call fails."""

    def __repr__(self) -> str:
        return f"<Locator {self._selector!r}>"

    @property
    def selector(self) -> str:
        """The same for the command line, and for `commands`."""
        return self._selector

    @property
    def first(self) -> Locator:
        return self.nth(0)

    def nth(self, index: int) -> Locator:
        """One of the matches, counted from 0 in reading order."""
        if index < 0 or re.search(r'\[\d+\]$|(^| > )column:("([^"\\]|\\.)*"|[^>]*)$', self._selector):
            raise InvalidArgsError(f"{self!r} has no match number {index}", "count from 0, once, and not columns")
        return Locator(self._channel, f"{self._selector}[{index + 1}]")

    def column(self, title: str) -> Locator:
        """This row's cell under a column's title."""
        return self.locator(f"column:{quote(title)}")

    async def click(
        self,
        *,
        button: MouseButton | None = None,
        click_count: int | None = None,
        position: Position | None = None,
        **options: Unpack[CallOptions],
    ) -> Acted:
        at = _point(position)
        return await self._commands.click(self._selector, at=at, button=button, count=click_count, **options)

    async def dblclick(self, *, position: Position | None = None, **options: Unpack[CallOptions]) -> Acted:
        return await self.click(click_count=2, position=position, **options)

    async def hover(self, *, position: Position | None = None, **options: Unpack[CallOptions]) -> Hovered:
        return await self._commands.hover(self._selector, at=_point(position), **options)

    @overload
    async def fill(
        self,
        value: Value,
        *,
        append: bool = False,
        overwrite: bool = False,
        submit: bool = False,
        **options: Unpack[CallOptions],
    ) -> Acted: ...

    @overload
    async def fill(self, value: Mapping[str, Value], **options: Unpack[CallOptions]) -> Filled: ...

    async def fill(
        self,
        value: Value | Mapping[str, Value],
        *,
        append: bool = False,
        overwrite: bool = False,
        submit: bool = False,
        **options: Unpack[CallOptions],
    ) -> Acted | Filled:
        """Sets a field, number, option or tick, and reads it back. A mapping sets the fields inside, by their labels."""
        if isinstance(value, Mapping):
            return await self._fill_form(value, options)
        text = as_text(value)
        return await self._commands.type(
            self._selector, text, append=append, overwrite=overwrite, submit=submit, **options
        )

    async def fill_secret(self, name: str, *, submit: bool = False, **options: Unpack[CallOptions]) -> Acted:
        """Types the value of `offhand secret set NAME`, which this program never sees."""
        return await self._commands.type(self._selector, secret=name, submit=submit, **options)

    async def clear(self, **options: Unpack[CallOptions]) -> Acted:
        return await self.fill("", **options)

    async def press(self, *keys: str, **options: Unpack[CallOptions]) -> Acted:
        """Gives it the focus, and presses keys such as `Enter` or `Control+S` in turn."""
        return await self._commands.key(keys, on=self._selector, **options)

    async def check(self, **options: Unpack[CallOptions]) -> Acted:
        return await self._commands.check(self._selector, **options)

    async def uncheck(self, **options: Unpack[CallOptions]) -> Acted:
        return await self._commands.uncheck(self._selector, **options)

    async def set_checked(self, checked: bool, **options: Unpack[CallOptions]) -> Acted:
        return await (self.check if checked else self.uncheck)(**options)

    async def select_option(self, option: str, **options: Unpack[CallOptions]) -> Acted:
        """Picks an option, tab or row in it by its text, or a path in a tree."""
        return await self._commands.select(self._selector, option, **options)

    async def select(self, **options: Unpack[CallOptions]) -> Acted:
        """Selects this row, tab or option."""
        return await self._commands.select(self._selector, **options)

    async def focus(self, **options: Unpack[CallOptions]) -> Acted:
        return await self._commands.do(self._selector, "focus", **options)

    async def expand(self, **options: Unpack[CallOptions]) -> Acted:
        return await self._commands.do(self._selector, "expand", **options)

    async def collapse(self, **options: Unpack[CallOptions]) -> Acted:
        return await self._commands.do(self._selector, "collapse", **options)

    async def scroll(self, direction: Direction, notches: int | None = None, **options: Unpack[CallOptions]) -> Acted:
        return await self._commands.scroll(self._selector, direction, notches, **options)

    async def drag_to(self, target: Locator, **options: Unpack[CallOptions]) -> Acted:
        if self._channel.scope != target._channel.scope:
            raise InvalidArgsError("the two locators are of different windows", "pass their refs to commands.drag")
        return await self._commands.drag(self._selector, target._selector, **options)

    async def _read(self, exact: bool, cells: str | None, options: CallOptions) -> Reading:
        reading = await self._commands.read(self._selector, range=cells, **options)
        if exact:
            check_exact(reading)
        return reading

    async def inner_text(self, *, exact: bool = True, **options: Unpack[CallOptions]) -> str:
        """All of its text. With `exact`, a text that is masked, cut or read from pixels is an error."""
        return (await self._read(exact, None, options))["text"]

    async def input_value(self, *, exact: bool = True, **options: Unpack[CallOptions]) -> str:
        return await self.inner_text(exact=exact, **options)

    async def _read_table(
        self, exact: bool, cells: str | None, options: CallOptions
    ) -> tuple[list[str], list[list[str]]]:
        reading = await self._read(exact, cells, options)
        rows = reading.get("rows")
        if rows is None:
            raise InvalidArgsError(f"{self!r} is no table", "name the table itself")
        return reading.get("header") or [], rows

    async def rows(
        self, *, range: str | None = None, exact: bool = True, **options: Unpack[CallOptions]
    ) -> list[list[str]]:
        """The cells of a table, also those out of view, or only a `range` such as `A1:C20`."""
        _, rows = await self._read_table(exact, range, options)
        return rows

    async def records(
        self, *, range: str | None = None, exact: bool = True, **options: Unpack[CallOptions]
    ) -> list[dict[str, str]]:
        """The rows of a table by the titles of its columns."""
        header, rows = await self._read_table(exact, range, options)
        keys = record_keys(header, max(map(len, rows), default=0))
        return [dict(zip(keys, row + [""] * len(keys), strict=False)) for row in rows]

    async def element(self, **options: Unpack[CallOptions]) -> Element:
        """Its role, name, value, states, bounds and ref as they are now."""
        element = (await self._commands.wait(self._selector, **options)).get("target")
        assert element
        return element

    async def is_enabled(self, **options: Unpack[CallOptions]) -> bool:
        return "disabled" not in (await self.element(**options))["states"]

    async def is_checked(self, **options: Unpack[CallOptions]) -> bool:
        states = (await self.element(**options))["states"]
        if "unknown" in states:
            raise ActionNotSupportedError("the app does not tell whether it is on", "a screenshot shows it")
        return "checked" in states

    async def exists(self, *, timeout: float | None = None) -> bool:
        """Whether anything matches once the window has settled, or within `timeout` milliseconds."""
        channel = self._channel.with_options(timeout=None)
        return bool((await channel.call("exists", {"target": self._selector}, {"timeout": timeout})).data["exists"])

    async def count(self, **options: Unpack[CallOptions]) -> int:
        """How many elements match now."""
        return int((await self._channel.call("count", {"target": self._selector}, options)).data["count"])

    async def all(self, **options: Unpack[CallOptions]) -> list[Locator]:
        return [self.nth(index) for index in range(await self.count(**options))]

    async def wait_for(self, *, state: Literal["visible", "hidden"] = "visible", timeout: float | None = None) -> None:
        if state == "visible":
            await self._commands.wait(self._selector, timeout=timeout)
        else:
            await self._commands.wait(self._selector, count=0, timeout=timeout)

    async def snapshot(self, **options: Unpack[CallOptions]) -> str:
        """Its tree, as `offhand snapshot` prints it."""
        return (await self._channel.call("snapshot", {"root": self._selector}, options)).text

    async def screenshot(self, *, path: str | PathLike[str] | None = None, **options: Unpack[CallOptions]) -> bytes:
        """A PNG picture of it."""
        return Path((await self._commands.shot(self._selector, output=path, **options))["path"]).read_bytes()


class Dialog(Locator):
    """A dialog of a window."""

    async def press(self, *keys: str, **options: Unpack[CallOptions]) -> Acted:
        """Presses keys in it, once it is in front."""
        return await Commands(self._channel.with_options(place=self._selector)).key(keys, **options)
