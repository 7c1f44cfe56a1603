"""The tools that offhand is compared with, and a client for those that speak MCP."""

import json
import subprocess
import sys
import sysconfig
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from desk import OFFHAND, Desk, Json, until

from .report import median

XA11Y = str(Path(sys.executable).with_name("xa11y"))
CUA_DRIVER = f"{sysconfig.get_path('purelib')}/cua_driver/bin/cua-driver"
# No telemetry and no check for updates. Nor is it to tell apps that a screen reader runs.
CUA_SETTINGS = {
    "CUA_DRIVER_RS_TELEMETRY_ENABLED": "false",
    "CUA_TELEMETRY_ENABLED": "false",
    "DO_NOT_TRACK": "1",
    "CUA_DRIVER_RS_UPDATE_CHECK": "false",
    "CUA_DRIVER_RS_DISABLE_A11Y_ADVERTISE": "1",
}


def xa11y_start_time(on: Desk) -> float:
    """What each of its commands takes before it does anything. That is not counted against it."""
    return median(3, lambda: on.timed(XA11Y, "--help")[0])


def xa11y_tree_time(on: Desk, pid: int) -> float:
    return median(3, lambda: on.timed(XA11Y, "tree", "--pid", str(pid))[0]) - xa11y_start_time(on)


class Reply(NamedTuple):
    took: float
    text: str
    data: Json


class McpClient:
    def __init__(self, server: "subprocess.Popen[str]") -> None:
        self.server = server
        self.count = 0
        client = {"name": "bench", "version": "1"}
        self.request("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client})
        self.send({"method": "notifications/initialized"})

    def send(self, message: Json) -> None:
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.server.stdin, flush=True)

    def request(self, method: str, params: Json) -> Json:
        assert self.server.stdout
        self.count += 1
        self.send({"id": self.count, "method": method, "params": params})
        answers = (answer for answer in map(json.loads, self.server.stdout) if answer.get("id") == self.count)
        result: Json = next(answers)["result"]
        return result

    def call(self, tool: str, **arguments: object) -> Reply:
        began = time.perf_counter()
        result = self.request("tools/call", {"name": tool, "arguments": arguments})
        took = time.perf_counter() - began
        text = "\n".join(part["text"] for part in result["content"] if part["type"] == "text")
        if result.get("isError"):
            raise RuntimeError(f"{tool}: {text}")
        return Reply(took, text, result.get("structuredContent", {}))


@contextmanager
def mcp(env: dict[str, str], *command: str) -> Iterator[McpClient]:
    pipe = subprocess.PIPE
    with subprocess.Popen(command, env=env, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True) as server:
        yield McpClient(server)


@contextmanager
def offhand_mcp(on: Desk) -> Iterator[McpClient]:
    with mcp(on.env, OFFHAND, "mcp") as client:
        yield client


class CuaWindow:
    """One window, as cua-driver reads and operates it."""

    def __init__(self, client: McpClient, pid: int) -> None:
        self.client = client
        windows = client.call("list_windows", pid=pid).data["windows"]
        self.names = {"pid": pid, "window_id": windows[0]["window_id"]}

    def read(self, **options: object) -> Reply:
        return self.client.call("get_window_state", include_screenshot=False, **self.names, **options)

    def act(self, tool: str, element: str, **arguments: object) -> Reply:
        return self.client.call(tool, element_token=element, **self.names, **arguments)


@contextmanager
def cua_driver(on: Desk, pid: int) -> Iterator[CuaWindow]:
    """Starts a daemon that has read no app yet."""
    env = on.env | CUA_SETTINGS
    socket = on.home / "cua.socket"
    socket.unlink(missing_ok=True)
    serve = [CUA_DRIVER, "serve", "--socket", str(socket), "--no-overlay"]
    with subprocess.Popen(serve, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as daemon:
        try:
            assert until(socket.exists), "cua-driver has not started"
            with mcp(env, CUA_DRIVER, "mcp", "--socket", str(socket)) as client:
                yield CuaWindow(client, pid)
        finally:
            daemon.terminate()
