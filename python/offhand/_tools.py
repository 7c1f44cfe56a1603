"""Tools for an agent framework."""

from dataclasses import dataclass, field
from typing import Any, TypedDict


class Tool(TypedDict):
    name: str
    description: str
    input_schema: dict[str, Any]


class ToolDefinitions(TypedDict):
    instructions: str
    """For the system prompt. It explains the arguments that all tools share."""
    tools: list[Tool]


@dataclass(frozen=True)
class ToolResult:
    text: str
    is_error: bool
    image: bytes | None = field(default=None, repr=False)
    mime_type: str | None = None
