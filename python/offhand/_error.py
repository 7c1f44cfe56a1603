"""The base of all errors."""

from collections.abc import Sequence
from typing import Any, ClassVar, Literal, Self

Retry = Literal["safe", "unsafe", "never"]


class Error(Exception):
    """A failure, with its cause and what to do about it."""

    code: ClassVar[str] = "INTERNAL"

    message: str
    hint: str
    retry: Retry
    """`safe`: nothing reached the app. `unsafe`: something may have. `never`: the same call will fail again."""
    candidates: Sequence[dict[str, Any]]
    """The elements or windows that could have been meant."""
    data: Any
    """What was done before the failure, for a command that tells, such as `run`."""

    def __init__(
        self,
        message: str,
        hint: str,
        retry: Retry = "never",
        candidates: Sequence[dict[str, Any]] = (),
        data: Any = None,
    ) -> None:
        super().__init__(message, hint, retry, candidates, data)
        self.message = message
        self.hint = hint
        self.retry = retry
        self.candidates = candidates
        self.data = data

    def __str__(self) -> str:
        return f"{self.code} retry={self.retry}: {self.message}\nhint: {self.hint}"

    @classmethod
    def from_json(cls, error: dict[str, Any], data: Any = None) -> Self:
        """The error of a reply, as the class of its code."""
        kind = next((kind for kind in cls.__subclasses__() if kind.code == error["code"]), cls)
        return kind(error["message"], error["hint"], error["retry"], error.get("candidates", ()), data)
