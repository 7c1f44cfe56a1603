"""What a call costs through each library and the command line, beyond the service's own work.

The service's own work is the same request on a socket that is open already. The ways take turns, so that other work on
the machine meets all alike.

usage: calls.py
"""

import asyncio
import json
import os
import socket
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import offhand
from desk import APPS, OFFHAND, ROOT, Desk, desk
from offhand import async_api

ROUNDS = 20
CALLS = 25
COMMANDS: dict[str, dict[str, str]] = {"status": {}, "read": {"target": "textbox:Customer"}}

# Makes the calls of one round for a command, and gives the seconds of each.
Way = Callable[[str], list[float]]


def timed(call: Callable[[], object]) -> list[float]:
    times = []
    for _ in range(CALLS):
        began = time.perf_counter()
        call()
        times.append(time.perf_counter() - began)
    return times


def socket_of(pid: int) -> str:
    """It is beside the files that the service keeps open."""
    beside = (link.readlink().parent / "socket" for link in Path(f"/proc/{pid}/fd").iterdir())
    return str(next(path for path in beside if path.is_absolute() and path.is_socket()))


@contextmanager
def on_socket(on: Desk) -> Iterator[Way]:
    status = on.ask("status")
    version = [int(part) for part in status["version"].split(".")]
    with socket.socket(socket.AF_UNIX) as stream, stream.makefile("rb") as replies:
        stream.connect(socket_of(status["pid"]))

        def call(request: bytes) -> None:
            stream.sendall(request)
            reply = next(line for line in replies if line != b"\n")
            assert reply.startswith(b'{"data"'), reply

        def way(command: str) -> list[float]:
            request = {"version": version, "client": "bench", "command": command, "args": COMMANDS[command]}
            line = json.dumps(request).encode() + b"\n"
            return timed(lambda: call(line))

        yield way


@contextmanager
def in_python() -> Iterator[Way]:
    with offhand.Desktop(timeout=60_000) as desktop:
        field = desktop.window().textbox("Customer")
        yield lambda command: timed(desktop.commands.status if command == "status" else field.input_value)


@contextmanager
def in_asyncio() -> Iterator[Way]:
    desktop = async_api.Desktop(timeout=60_000)
    field = desktop.window().textbox("Customer")

    async def way(command: str) -> list[float]:
        times = []
        for _ in range(CALLS):
            began = time.perf_counter()
            await (desktop.commands.status() if command == "status" else field.input_value())
            times.append(time.perf_counter() - began)
        return times

    with asyncio.Runner() as runner:
        yield lambda command: runner.run(way(command))
        runner.run(desktop.close())


@contextmanager
def in_typescript() -> Iterator[Way]:
    command = ["node", str(ROOT / "packaging/npm/build/calls.mjs")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as node:

        def way(command: str) -> list[float]:
            assert node.stdout
            print(command, CALLS, file=node.stdin, flush=True)
            times: list[float] = json.loads(node.stdout.readline())
            return times

        yield way


def compare(command: str, ways: dict[str, Way]) -> None:
    times: dict[str, list[float]] = {name: [] for name in ways}
    for _ in range(ROUNDS):
        for name, way in ways.items():
            times[name] += way(command)
    medians = {name: statistics.median(all_times) * 1000 for name, all_times in times.items()}
    own = medians["The service's own work"]
    print(
        f"\n| `{command}` by | Median, ms | More than the service, ms | Of the command line's time |\n|---|--:|--:|--:|"
    )
    for name, median in medians.items():
        print(f"| {name} | {median:.2f} | {median - own:.2f} | {median / medians['The command line']:.0%} |")


def main() -> None:
    with desk() as on, on.app(str(APPS / "orders-gtk3"), "log", "0"):
        os.environ.update(on.env, PATH=os.environ["PATH"])

        def by_command_line(command: str) -> list[float]:
            return [on.timed(OFFHAND, "--json", command, *COMMANDS[command].values())[0] for _ in range(CALLS)]

        with on_socket(on) as own, in_python() as python, in_asyncio() as awaiting, in_typescript() as typescript:
            ways = {"The service's own work": own, "Python": python, "asyncio": awaiting, "TypeScript": typescript}
            for command in COMMANDS:
                compare(command, {**ways, "The command line": by_command_line})


if __name__ == "__main__":
    main()
