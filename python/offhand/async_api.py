"""Read and operate desktop apps while the person keeps their mouse and keyboard."""

from ._async.assertions import LocatorAssertions as LocatorAssertions
from ._async.assertions import WindowAssertions as WindowAssertions
from ._async.assertions import expect as expect
from ._async.commands import Commands as Commands
from ._async.desktop import Desktop as Desktop
from ._async.locator import Dialog as Dialog
from ._async.locator import Locator as Locator
from ._async.window import Window as Window
from ._error import Error as Error
from ._options import CallOptions as CallOptions
from ._rows import Row as Row
from ._tools import Tool as Tool
from ._tools import ToolDefinitions as ToolDefinitions
from ._tools import ToolResult as ToolResult
from .errors import *
