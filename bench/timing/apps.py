"""Starting the apps that are measured, and seeing what they do."""

import json
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from desk import ROOT, Desk, Json

OUTSIDE = ("/usr/bin/python3", str(ROOT / "bench/outside.py"))
# Listing a sheet's cells would take all memory, and a fault must not take the machine with it.
OFFICE = ("SAL_USE_VCLPLUGIN=gtk3", "prlimit", "--as=4000000000", "soffice", "--norestore", "--nologo")
# Long enough for an app to have painted. A benchmark may pause, since nothing is judged by it.
REST = 0.3


@contextmanager
def app(on: Desk, *command: str) -> Iterator[Json]:
    with on.app(*command) as window:
        # Under the pointer it might show a tooltip. LibreOffice fills the screen.
        if "soffice" not in command:
            on.ask("window", window["id"], "move", "0,100")
        time.sleep(3 * REST)
        yield window


@contextmanager
def outside(on: Desk, job: str, pid: int) -> Iterator["subprocess.Popen[str]"]:
    command = [*OUTSIDE, job, str(pid)]
    with subprocess.Popen(command, env=on.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as helper:
        assert helper.stdout and helper.stdout.readline() == "ready\n"
        yield helper
        helper.terminate()


def cpu_seconds(pid: int, threads: str = "*") -> float:
    return sum(int(own.read_text().split()[0]) for own in Path(f"/proc/{pid}/task").glob(f"{threads}/schedstat")) / 1e9


def saved_orders(on: Desk) -> list[Json]:
    """What the order form has logged as saved."""
    entries = [json.loads(line) for line in (on.home / "log").read_text().splitlines(keepends=True) if "\n" in line]
    return [entry for entry in entries if entry["event"] == "save"]


def xdotool_click(on: Desk, window: Json, target: str) -> str:
    """The commands with which xdotool clicks an element."""
    corner = next(own for own in on.ask("windows")["windows"] if own["id"] == window["id"])["bounds"]
    at = on.ask("wait", target)["target"]["bounds"]
    x = corner["x"] + at["x"] + at["width"] // 4
    y = corner["y"] + at["y"] + at["height"] // 2
    return f"mousemove {x} {y} mousedown 1 mouseup 1"


def write_sheet(on: Desk, rows: int) -> str:
    """Writes the order form's table as a spreadsheet, and gives the file's name."""

    def line(number: int) -> str:
        texts = f"A-{number:05}", f"Buyer {number}", f"{number * 7 % 1000}.50"
        cells = (f"<table:table-cell><text:p>{text}</text:p></table:table-cell>" for text in texts)
        return f"<table:table-row>{''.join(cells)}</table:table-row>"

    spaces = (
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "table", "text")
    )
    name = f"orders-{rows}.fods"
    (on.home / name).write_text(
        f'<?xml version="1.0"?><office:document {" ".join(spaces)} office:version="1.3" '
        'office:mimetype="application/vnd.oasis.opendocument.spreadsheet"><office:body><office:spreadsheet>'
        f'<table:table table:name="Orders">{"".join(map(line, range(1, rows + 1)))}</table:table>'
        "</office:spreadsheet></office:body></office:document>"
    )
    return name
