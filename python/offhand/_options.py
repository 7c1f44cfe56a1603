"""What every call takes."""

from typing import TypedDict


class CallOptions(TypedDict, total=False):
    """What every call takes."""

    timeout: float | None
    """How long to wait, in milliseconds."""
    foreground: bool
    """Borrow the person's pointer and focus where nothing else works."""
    confirm: bool
    """Confirm an action that asks for it."""


class Position(TypedDict):
    """A point, in pixels from an element's corner."""

    x: int
    y: int
