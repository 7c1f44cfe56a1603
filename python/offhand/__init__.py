# Generated from async_api.py by scripts/generate-libraries. Do not edit.
"""Read and operate desktop apps while the person keeps their mouse and keyboard."""

from ._error import Error as Error
from ._options import CallOptions as CallOptions
from ._rows import Row as Row
from ._sync.assertions import LocatorAssertions as LocatorAssertions
from ._sync.assertions import WindowAssertions as WindowAssertions
from ._sync.assertions import expect as expect
from ._sync.commands import Commands as Commands
from ._sync.desktop import Desktop as Desktop
from ._sync.locator import Dialog as Dialog
from ._sync.locator import Locator as Locator
from ._sync.window import Window as Window
from ._tools import Tool as Tool
from ._tools import ToolDefinitions as ToolDefinitions
from ._tools import ToolResult as ToolResult
from .errors import *
