"""Between Python's values and those of commands."""

import os
from collections import Counter
from collections.abc import Mapping
from decimal import Decimal

from .errors import ActionNotSupportedError, InvalidArgsError
from .types import Reading

Value = str | int | float | Decimal | bool
"""What a control can be set to. A `bool` is for a check box or switch."""


def quote(name: str) -> str:
    """A name as a step of a selector, in which nothing is a wildcard, a ref or another step."""
    return '"' + name.replace("\\", "\\\\").replace('"', '\\"') + '"'


def as_text(value: Value) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, str):
        return value
    if isinstance(value, int | float | Decimal) and Decimal(str(value)).is_finite():
        return format(Decimal(str(value)), "f")
    raise InvalidArgsError(f"{value!r} is no value for a control", "give a text, a number or a bool")


def environment(changes: Mapping[str, str]) -> list[tuple[str, str]]:
    """This program's variables as they are now, but for those that are not Unicode."""

    def is_unicode(text: str) -> bool:
        return text.encode(errors="replace").decode() == text

    return [pair for pair in {**os.environ, **changes}.items() if all(map(is_unicode, pair))]


def check_exact(reading: Reading) -> None:
    if not reading["exact"]:
        cause = reading.get("note") or "some of it is masked"
        raise ActionNotSupportedError(f"it was not read exactly: {cause}", "pass exact=False to take it as it is")


def record_keys(header: list[str], width: int) -> list[str]:
    """A key for each column, so that none is lost: its number if it has no title, and `Title[2]` for a second."""
    keys: list[str] = []
    seen: Counter[str] = Counter()
    for number, title in enumerate(header + [""] * (width - len(header)), start=1):
        name = key = title or str(number)
        while key in keys:
            seen[name] += 1
            key = f"{name}[{seen[name] + 1}]"
        keys.append(key)
    return keys
