"""Whole jobs: a flow over rows beside an xdotool script, and on two desktops beside one."""

import csv
import shlex
import shutil
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import NamedTuple, Protocol
from xml.etree import ElementTree

from desk import APPS, OFFHAND, ROOT, Desk, Json, until

from .apps import REST, app, cpu_seconds, saved_orders, xdotool_click
from .report import ms, row, table

ROWS = 20
ENTRIES = [
    {"name": f"Buyer {number:02}", "amount": str(number), "expense": f"-{number}.00", "memo": f"N{number}"}
    for number in range(2, 2 + ROWS)
]
# Milliseconds between keys, and seconds after a row. The first with which the app stores every row counts.
PACES = ((0, 0.0), (0, 0.01), (0, 0.02), (0, 0.035), (0, 0.05), (2, 0.05), (4, 0.1), (12, 0.2))
ORDER_FLOW = (
    "type Customer ${name}\ntype Quantity ${amount}\ntype Code ${memo}\nclick Save\nexpect --text 'Order saved'\n"
)


class Field(NamedTuple):
    target: str
    column: str


class Job(Protocol):
    flow: str
    # The fields that the flow fills, and the button that it then presses.
    fields: tuple[Field, ...]
    button: str

    def opened(self, on: Desk) -> AbstractContextManager[Json]:
        """Starts the app with no rows, and gives the window that takes them."""

    def stored(self, on: Desk) -> list[tuple[str, float]]:
        """The name and amount of each row, once the app has finished, by its own record."""


class OrderForm:
    flow = ORDER_FLOW
    fields: tuple[Field, ...] = Field("Customer", "name"), Field("Quantity", "amount"), Field("Code", "memo")
    button = "Save"

    def opened(self, on: Desk) -> AbstractContextManager[Json]:
        (on.home / "log").unlink(missing_ok=True)
        return app(on, "ORDERS_SAVE_MS=0", f"{APPS}/orders-gtk3", "log")

    def stored(self, on: Desk) -> list[tuple[str, float]]:
        until(lambda: len(saved_orders(on)) == ROWS, limit=3)
        return [(order["customer"], order["quantity"]) for order in saved_orders(on)]


class HomeBank:
    flow = "type Amount ${expense}\ntype Payee ${name}\ntype Memo ${memo}\nclick button:Add\nexpect --cleared Payee\n"
    fields: tuple[Field, ...] = Field("Amount", "expense"), Field("Payee", "name"), Field("Memo", "memo")
    button = "button:Add"

    @contextmanager
    def opened(self, on: Desk) -> Iterator[Json]:
        shutil.copy(ROOT / "examples/homebank/books.xhb", on.home)
        with app(on, "homebank", "books.xhb") as window:
            on.ask("click", "button:Add")
            time.sleep(REST)
            yield next(other for other in on.ask("windows")["windows"] if other["id"] != window["id"])

    def stored(self, on: Desk) -> list[tuple[str, float]]:
        on.ask("run", str(ROOT / "examples/homebank/save.flow"))
        books = ElementTree.parse(on.home / "books.xhb")
        payees = {payee.attrib["key"]: payee.attrib["name"] for payee in books.iter("pay")}
        return [(payees.get(one.get("payee", ""), ""), abs(float(one.attrib["amount"]))) for one in books.iter("ope")]


def write_rows(on: Desk, flow: str) -> None:
    (on.home / "job.flow").write_text(flow)
    with open(on.home / "rows.csv", "w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(ENTRIES[0]))
        writer.writeheader()
        writer.writerows(ENTRIES)


def has_all_rows(on: Desk, job: Job) -> bool:
    return job.stored(on) == [(entry["name"], float(entry["amount"])) for entry in ENTRIES]


def xdotool_words(on: Desk, job: Job, window: Json, key_delay: int, pause: float) -> list[str]:
    """One call of xdotool for all rows, since starting it for each step would take most of its time."""
    targets = [field.target for field in job.fields] + [job.button]
    clicks = {target: xdotool_click(on, window, target) for target in targets}
    lines = []
    for entry in ENTRIES:
        for field, column in job.fields:
            lines.append(f"{clicks[field]} key --delay {key_delay} ctrl+a")
            lines.append(f"type --delay {key_delay} --args 1 -- {shlex.quote(entry[column])}")
        lines.append(f"{clicks[job.button]} sleep {pause}")
    return shlex.split(" ".join(lines))


def await_idle(pid: int) -> float:
    """Gives the moment at which an app has worked off its input."""
    while True:
        moment, used = time.perf_counter(), cpu_seconds(pid, str(pid))
        time.sleep(0.03)
        if cpu_seconds(pid, str(pid)) - used < 0.005:
            return moment


def time_script(on: Desk, job: Job) -> tuple[float, str]:
    """The seconds of the fastest script that gets all rows right, and its pace."""
    for key_delay, pause in PACES:
        with job.opened(on) as window:
            words = xdotool_words(on, job, window, key_delay, pause)
            began = time.perf_counter()
            on.timed("xdotool", *words)
            took = await_idle(window["pid"]) - began
            if has_all_rows(on, job):
                return took, f"{key_delay} ms a key, {pause * 1000:.0f} a row"
    raise RuntimeError("no pace of xdotool gets all rows right")


def time_flow(on: Desk, job: Job) -> tuple[float, float]:
    """The seconds of the run, and those for which the app's main thread has worked."""
    write_rows(on, job.flow)
    with job.opened(on) as window:
        pid = window["pid"]
        before = cpu_seconds(pid, str(pid))
        took = on.timed(OFFHAND, "run", "job.flow", "--each", "rows.csv", "--restart")[0]
        in_app = cpu_seconds(pid, str(pid)) - before
        assert has_all_rows(on, job)
    return took, in_app


def flows(on: Desk) -> None:
    table("A row", "xdotool", "Its pauses", "offhand", "Of that, the app", "Ratio")
    all_jobs: dict[str, Job] = {"Order form": OrderForm(), "HomeBank": HomeBank()}
    for name, job in all_jobs.items():
        own, in_app = time_flow(on, job)
        script, pace = time_script(on, job)
        row(name, ms(script / ROWS), pace, ms(own / ROWS), ms(in_app / ROWS), f"{own / script:.1f}x")


def jobs(on: Desk) -> None:
    """The order form as it is, which takes 0.7 s to save. The time includes starting and closing each desktop."""
    write_rows(on, ORDER_FLOW)
    (on.home / "setup.flow").write_text(f"launch {APPS}/orders-gtk3 -- log\n")

    def timed_run(desktops: int, rows: int) -> float:
        (on.home / "log").unlink(missing_ok=True)
        options = "--setup", "setup.flow", "--restart", "--jobs", str(desktops), "--limit", str(rows)
        took = on.timed(OFFHAND, "run", "job.flow", "--each", "rows.csv", *options)[0]
        names = [entry["name"] for entry in ENTRIES[:rows]]
        assert sorted(order["customer"] for order in saved_orders(on)) == names
        return took

    one, two = timed_run(1, ROWS), timed_run(2, ROWS)
    # Two rows cost each run its desktops' start and end.
    few_on_one, few_on_two = timed_run(1, 2), timed_run(2, 2)
    print(f"\n{ROWS} rows take {one:.1f} s with `--jobs 1` and {two:.1f} s with `--jobs 2`: {one / two:.2f}x as fast.")
    print(f"The rows after the first two are {(one - few_on_one) / (two - few_on_two):.2f}x as fast.")
