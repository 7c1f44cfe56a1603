"""What a call costs by itself, how soon `wait` ends, and what watching costs an app."""

import json
import os
import statistics
import subprocess
import time

from desk import APPS, OFFHAND, Desk

from .apps import REST, app, outside, xdotool_click
from .report import median, ms


def call(on: Desk) -> None:
    def spawned(*command: str) -> float:
        with open(os.devnull, "w", encoding="utf-8") as nowhere:
            began = time.perf_counter()
            pid = os.posix_spawn(command[0], command, on.env, file_actions=[(os.POSIX_SPAWN_DUP2, nowhere.fileno(), 1)])
            assert os.waitpid(pid, 0)[1] == 0
            return time.perf_counter() - began

    on.ask("start")
    pairs = [(spawned("/bin/true"), spawned(OFFHAND, "status")) for _ in range(300)]
    floor, own = (statistics.median(times) for times in zip(*pairs, strict=True))
    print(f"\n`status` takes {own * 1000:.2f} ms and `/bin/true` {floor * 1000:.2f} ms: {own / floor:.1f}x")


def wait(on: Desk) -> None:
    """From the moment at which the app sets its status line."""
    for toolkit in ("gtk3", "qt6"):
        with app(on, f"{APPS}/orders-{toolkit}", "log") as window, outside(on, "listen", window["pid"]) as listener:
            assert listener.stdout
            # A click by offhand would itself wait for the save.
            save = xdotool_click(on, window, "Save").split()
            lags = []
            for _ in range(9):
                on.timed("xdotool", *save)
                time.sleep(REST)
                on.timed(OFFHAND, "wait", "--text", "Order saved")
                noticed, heard = time.time(), float(listener.stdout.readline())
                time.sleep(0.05)
                made = json.loads((on.home / "log").read_text().splitlines()[-1])["at"]
                lags.append((heard - made, noticed - made))
            event, own = (statistics.median(times) for times in zip(*lags, strict=True))
            print(
                f"\n{toolkit}: pyatspi has the event after {ms(event)} ms, `wait` has ended after {ms(own)} ms: {own / event:.1f}x"
            )


def watched(on: Desk) -> None:
    """An app that changes a label as fast as it can: what watching costs it, and what it costs others."""
    os.mkfifo(on.home / "orders")
    with app(on, f"{APPS}/mutants", "gtk3", "mutants.log", "orders") as flooding, app(on, f"{APPS}/orders-qt6", "log"):

        def fresh() -> float:
            return median(15, lambda: on.timed(OFFHAND, "snapshot", "--fresh")[0])

        def rate() -> float:
            def made() -> int:
                (on.home / "orders").write_text("count 0\n")
                time.sleep(REST)
                entries = map(json.loads, (on.home / "mutants.log").read_text().splitlines())
                return int([entry["made"] for entry in entries if entry["event"] == "count"][-1])

            before = made()
            time.sleep(3)
            return made() - before

        calm = fresh()
        (on.home / "orders").write_text("flood 1\n")
        print(f"\nBeside an app that floods events, another's snapshot takes {fresh() / calm:.2f}x as long.")
        on.ask("stop")
        alone = rate()
        waiting = [OFFHAND, "wait", "--text", "never", "--app", str(flooding["pid"]), "--timeout", "5s"]
        with subprocess.Popen(waiting, env=on.env, stderr=subprocess.DEVNULL):
            print(f"Under `wait` that app makes {rate() / alone:.2f}x as many changes as with no service.")
