"""How `snapshot`, `read` and `find` grow with the rows of a table."""

import json
from typing import NamedTuple

from desk import APPS, OFFHAND, Desk

from .apps import OFFICE, app, cpu_seconds, write_sheet
from .report import median, ms, row, table

SIZES = (2000, 20_000)
KINDS = {"GTK 3": "gtk3", "GTK 4": "gtk4", "Qt 6": "qt6", "Calc": "calc"}


class Times(NamedTuple):
    snapshot: float
    read: float
    find: float
    # The part of `read` in which the app's main thread has worked.
    apps_share: float


def time_read(on: Desk, rows: int, *target: str) -> float:
    took, text = on.timed(OFFHAND, "--json", "--timeout", "4m", "read", *target)
    buyers = [cells[1] for cells in json.loads(text)["data"]["rows"]]
    assert buyers == [f"Buyer {number}" for number in range(1, rows + 1)], f"{len(buyers)} rows were read"
    return took


def time_find(on: Desk, rows: int) -> float:
    took, text = on.timed(OFFHAND, "--json", "--timeout", "4m", "find", f"Buyer {rows}")
    found = json.loads(text)["data"]
    has_searched_all = found["complete"] or found.get("range") == f"A1:C{rows}"
    assert has_searched_all and f"Buyer {rows}" in text, text
    return took


def measure(on: Desk, kind: str, rows: int) -> Times:
    is_sheet = kind == "calc"
    command = (*OFFICE, write_sheet(on, rows)) if is_sheet else (f"{APPS}/orders-{kind}", "log", str(rows))
    target = ("table:", "--range", f"A1:C{rows}") if is_sheet else ("Open orders",)
    with app(on, *command) as window:
        pid = window["pid"]
        on.ask("wait", target[0])
        snapshot = median(9, lambda: on.timed(OFFHAND, "snapshot", "--fresh")[0])
        before = cpu_seconds(pid, str(pid))
        read = time_read(on, rows, *target)
        apps_share = (cpu_seconds(pid, str(pid)) - before) / read
    # An app keeps the objects that it has made for one reading, which would help the next.
    with app(on, *command):
        on.ask("wait", target[0])
        return Times(snapshot, read, time_find(on, rows), apps_share)


def tables(on: Desk) -> None:
    small, large = (f"{size:,}" for size in SIZES)
    read_titles = f"`read`: {small}", large, "Ratio", "Of that, the app"
    table("Rows", "Snapshot's ratio", *read_titles, f"`find`: {small}", large, "Ratio")
    for name, kind in KINDS.items():
        few, many = (measure(on, kind, rows) for rows in SIZES)
        reads = ms(few.read), ms(many.read), f"{many.read / few.read:.1f}x", f"{many.apps_share:.0%}"
        finds = ms(few.find), ms(many.find), f"{many.find / few.find:.1f}x"
        row(name, f"{many.snapshot / few.snapshot:.1f}x", *reads, *finds)
