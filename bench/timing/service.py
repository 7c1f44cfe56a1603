"""The service over a long day: its size when idle, and whether it slows down."""

import os
import re
import time
from pathlib import Path

from desk import APPS, Desk

from .apps import cpu_seconds
from .report import row, table

BATCH = 100


def report_idle(on: Desk, when: str, pace: float) -> None:
    pid = on.ask("status")["pid"]
    # By then it has forgotten the windows that have closed.
    time.sleep(31)
    on.ask("windows")
    time.sleep(12)
    before = cpu_seconds(pid)
    time.sleep(10)
    share = (cpu_seconds(pid) - before) / 10
    sizes = dict(re.findall(r"(\w+):\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text()))
    resident = (f"{int(sizes[kind]) / 1024:.1f}" for kind in ("VmRSS", "RssAnon"))
    files, threads = (len(os.listdir(f"/proc/{pid}/{folder}")) for folder in ("fd", "task"))
    row(when, *resident, f"{share:.3%}", files, threads, f"{pace:.2f}x")


def work(on: Desk, actions: int, launches: int) -> float:
    """Gives the time of the last tenth of the actions over that of the first, which shows a leak in the app too."""
    took = []
    with on.app(f"{APPS}/orders-gtk3", "log", "2"):
        for done in range(0, actions, BATCH):
            (on.home / "steps").write_text("".join(f"type Customer {done + step:05}\n" for step in range(BATCH)))
            start = time.perf_counter()
            on.ask("run", "steps")
            took.append(time.perf_counter() - start)
            on.ask("snapshot")
    for _ in range(launches):
        with on.app("mousepad"):
            on.ask("snapshot")
    tenth = max(1, len(took) // 10)
    return sum(took[-tenth:]) / sum(took[:tenth])


def service(on: Desk) -> None:
    actions, launches = (int(count) for count in os.environ.get("OFFHAND_SOAK", "10000,50").split(","))
    on.ask("stop")
    on.ask("start")
    table("Idle service", "Resident MB", "Of that, its own data", "CPU", "Open files", "Threads", "Last tenth's time")
    report_idle(on, "After 200 actions and 5 launches", work(on, 200, 5))
    report_idle(on, f"After {actions:,} and {launches} more", work(on, actions, launches))
