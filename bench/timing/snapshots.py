"""Snapshots beside both peers and a plain pyatspi walk, with their floors and their tokens."""

import re
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from chart import chart
from desk import APPS, OFFHAND, ROOT, Desk, Json, sway, walk
from tokens import tokenizer

from .apps import OFFICE, OUTSIDE, REST, app, cpu_seconds, outside, write_sheet
from .peers import XA11Y, cua_driver, offhand_mcp, xa11y_tree_time
from .report import median, ms, row, table

WINDOWS = {
    "Mousepad": ["mousepad"],
    "GNOME Calculator": ["gnome-calculator"],
    "GTK 3 widget factory": ["gtk3-widget-factory"],
    "GTK 4 widget factory": ["gtk4-widget-factory"],
    "FeatherPad (Qt 5)": ["featherpad", "--standalone"],
    "Qt 6 form": [f"{APPS}/orders-qt6", "log"],
    "Chromium form, 500 rows": [f"{APPS}/orders-web", "log", "500"],
    "GTK 3 form, 2,000 rows": [f"{APPS}/orders-gtk3", "log", "2000"],
}
PEER_CONTROLS = (
    "button|check_box|radio_button|text_field|text_area|combo_box|spin_button|slider|switch|tab|link|menu_item"
)


def calls(on: Desk) -> int:
    return int(on.ask("status")["calls"])


class Look(NamedTuple):
    took: float
    calls: int
    # What the app's main thread has spent on answering, which no reader can overlap.
    answering: float
    text: str


def look(on: Desk, pid: int, *flags: str) -> Look:
    before, busy = calls(on), cpu_seconds(pid, str(pid))
    took, text = on.timed(OFFHAND, "snapshot", "--app", str(pid), *flags)
    answering = cpu_seconds(pid, str(pid)) - busy
    return Look(took, calls(on) - before, answering, text)


def middle(looks: list[Look]) -> Look:
    return sorted(looks)[len(looks) // 2]


def first(on: Desk, pid: int, *flags: str) -> Look:
    """A snapshot by a service that runs and has never asked the app anything."""
    on.ask("stop")
    on.ask("doctor")
    return look(on, pid, *flags)


def after_change(on: Desk, pid: int) -> Look:
    """A snapshot after somebody else has changed one control."""
    looks = []
    with outside(on, "change", pid) as helper:
        assert helper.stdin and helper.stdout
        for _ in range(9):
            old = look(on, pid).text
            print(file=helper.stdin, flush=True)
            helper.stdout.readline()
            time.sleep(REST)
            looks.append(look(on, pid))
            assert looks[-1].text != old, old
    return middle(looks)


def bare_call(on: Desk) -> float:
    """A call that asks no app and no display, after the same rest as a snapshot."""
    time.sleep(REST)
    calls(on)
    return on.timed(OFFHAND, "status")[0]


def left_out(peer: str, tree: list[Json], window: Json) -> list[str]:
    """The controls that xa11y sees in the window, at whose place offhand has no element."""
    frame = window["bounds"]
    own = [
        one["bounds"]
        for one in walk(tree)
        if one["bounds"] and (one["role"] in ("row", "tab") or not one["children"] or one["actions"])
    ]
    # GTK 4 counts from the window's corner.
    is_gtk4 = "libgtk-4" in Path(f"/proc/{window['pid']}/maps").read_text()
    left, top = (0, 0) if is_gtk4 else (frame["x"], frame["y"])
    missing, hidden_at = [], None
    for line in peer.splitlines():
        depth = len(line) - len(line.lstrip(" │├└─"))
        if hidden_at is not None and depth > hidden_at:
            continue
        # GTK 4 calls the app itself hidden.
        hidden_at = depth if depth and re.search(r"\[[^]]*hidden", line) else None
        found = re.match(rf"[ │├└─]*(?:{PEER_CONTROLS}) .*bounds=\((-?\d+),(-?\d+),(\d+),(\d+)\)", line)
        if found and hidden_at is None:
            x, y, width, height = map(int, found.groups())
            x, y = x - left + width // 2, y - top + height // 2
            shown = width > 1 and height > 1 and 0 <= x < frame["width"] and 0 <= y < frame["height"]
            if shown and not any(0 <= x - at["x"] < at["width"] and 0 <= y - at["y"] < at["height"] for at in own):
                missing.append(line.strip(" │├└─")[:60])
    return missing


def first_by_cua_driver(on: Desk, pid: int) -> float:
    with cua_driver(on, pid) as window:
        return window.read().took


def first_over_mcp(on: Desk, pid: int) -> float:
    on.ask("stop")
    on.ask("doctor")
    with offhand_mcp(on) as client:
        client.call("windows")
        return client.call("snapshot", app=str(pid)).took


@dataclass
class Figures:
    peer: float
    plain: float
    first: Look
    again: Look
    bare: float
    whole: float
    # A first snapshot over MCP, by cua-driver and by offhand.
    over_mcp: tuple[float, float]
    tokens: tuple[int, int, int]
    missing: list[str]


def measure(on: Desk, command: list[str], count: Callable[[str], int]) -> Figures:
    with app(on, *command) as window:
        pid = window["pid"]
        plain_start = median(3, lambda: on.timed(*OUTSIDE, "walk", "0")[0])
        # Toolkits make their objects for whoever asks first, which is none of the runs that count.
        text = on.timed(XA11Y, "tree", "--pid", str(pid))[1]
        peer = xa11y_tree_time(on, pid)
        plain = on.timed(*OUTSIDE, "walk", str(pid))[0] - plain_start
        whole = median(3, lambda: first(on, pid, "--all").took)
        over_mcp = median(3, lambda: first_by_cua_driver(on, pid)), median(3, lambda: first_over_mcp(on, pid))
        firsts = [first(on, pid) for _ in range(5)]
        pages = [("snapshot", "--page", str(page + 1)) for page in range(on.ask("snapshot")["pages"])]
        shown = sum(count(on.timed(OFFHAND, *page)[1]) for page in pages)
        tokens = count(text), shown, count(on.timed(OFFHAND, "snapshot", "--all")[1])
        tree = [top for page in pages for top in on.ask(*page)["tree"]]
        placed = on.ask("windows", "--app", str(pid))["windows"][0]
        assert left_out(text, [], placed), "xa11y's controls were not understood"
        missing = left_out(text, tree, placed)
        again, bare = after_change(on, pid), median(3, lambda: bare_call(on))
        return Figures(peer, plain, middle(firsts), again, bare, whole, over_mcp, tokens, missing)


RATIOS: dict[str, Callable[[Figures], float]] = {
    "First snapshot, against xa11y": lambda own: own.peer / own.first.took,
    "Its floor, against xa11y": lambda own: own.peer / (own.bare + own.first.answering),
    "First snapshot, against cua-driver": lambda own: own.over_mcp[0] / own.over_mcp[1],
    "Snapshot after one change, against xa11y": lambda own: own.peer / own.again.took,
    "Its time over its floor": lambda own: own.again.took / (own.bare + own.again.answering),
    "First `snapshot --all`, against xa11y": lambda own: own.peer / own.whole,
    "Tokens, against xa11y": lambda own: own.tokens[0] / own.tokens[1],
    "Tokens with `--all`": lambda own: own.tokens[0] / own.tokens[2],
}


def snapshots(on: Desk) -> None:
    count, all_of = tokenizer(), {}
    times = "xa11y", "pyatspi", "First", "After a change", "`--all`", "MCP: cua-driver", "offhand"
    table("App", *times, "Floors", "Calls", "Tokens: xa11y", "offhand", "`--all`")
    for name, command in WINDOWS.items():
        own = all_of[name] = measure(on, command, count)
        took = map(ms, (own.peer, own.plain, own.first.took, own.again.took, own.whole, *own.over_mcp))
        floors = ", ".join(ms(own.bare + one.answering) for one in (own.first, own.again))
        row(name, *took, floors, f"{own.first.calls}, {own.again.calls}", *(f"{tokens:,}" for tokens in own.tokens))
    table("Ratio", "Geometric mean", "Least", "Most")
    for name, ratio in RATIOS.items():
        each = [ratio(own) for own in all_of.values()]
        row(name, *(f"{figure:.1f}x" for figure in (statistics.geometric_mean(each), min(each), max(each))))
    print("\nControls left out:", {name: own.missing for name, own in all_of.items() if own.missing} or "none")
    series = {name: (own.peer, own.first.took, own.again.took) for name, own in all_of.items()}
    (ROOT / "docs/speed.svg").write_text(chart(("xa11y tree", "offhand, first", "offhand, after a change"), series))


def report_other(on: Desk, name: str, has_peer: bool, *command: str) -> None:
    with app(on, *command) as window:
        pid = window["pid"]
        on.ask("wait", "--stable")
        peer = ms(xa11y_tree_time(on, pid)) if has_peer else "none"
        looks = [middle([first(on, pid) for _ in range(3)])]
        # A browser's tree may follow its picture by a second, and is read whole for that long.
        time.sleep(4 * REST)
        looks.append(middle([look(on, pid) for _ in range(9)]))
        looks.append(middle([look(on, pid, "--fresh") for _ in range(5)]))
    row(name, peer, *(ms(one.took) for one in looks), ", ".join(str(one.calls) for one in looks))


def others(on: Desk) -> None:
    """More toolkits, and Wayland."""
    table("App", "xa11y", "First", "Unchanged", "`--fresh`", "Calls")
    report_other(on, "Firefox form", True, f"{APPS}/orders-firefox", "log")
    report_other(on, "Swing form", True, f"{APPS}/orders-swing", "log")
    (on.home / "letter.txt").write_text("Dear customer,\nyour order has been sent.\n")
    report_other(on, "Writer", True, *OFFICE, "--writer", "letter.txt")
    # xa11y would list the sheet's two billion cells.
    report_other(on, "Calc, 2,000 rows", False, *OFFICE, write_sheet(on, 2000))
    on.ask("stop")
    with sway(on) as wayland:
        for name, toolkit in (("GTK 3", "gtk3"), ("GTK 4", "gtk4"), ("Qt 6", "qt6")):
            report_other(wayland, f"{name} form on Wayland", True, f"{APPS}/orders-{toolkit}", "log")
