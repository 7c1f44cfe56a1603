"""Single actions: filling a form beside both peers, and an action that changes nothing beside one that does."""

import re
import statistics
import time
from collections.abc import Callable
from itertools import count
from typing import NamedTuple

from desk import APPS, Desk, until
from tokens import tokenizer

from .apps import REST, app, cpu_seconds, saved_orders
from .peers import XA11Y, cua_driver, offhand_mcp, xa11y_start_time
from .report import median, ms, row, table

RUNS = 3
# With its own limits, cua-driver stops reading before the button that saves.
WHOLE = {"max_elements": 5000, "timeout_ms": 20_000}


class Order(NamedTuple):
    customer: str
    quantity: int
    express: bool


class Filling(NamedTuple):
    took: float
    said: str


def by_xa11y(on: Desk, pid: int, order: Order) -> Filling:
    """It reads the tree after each step, since an action tells nothing of its effect."""
    start = xa11y_start_time(on)
    steps = [
        ("set-value", "text_field:nth(1)", "--value", order.customer),
        ("set-numeric-value", "spin_button", "--value", str(order.quantity)),
        ("toggle", 'check_box[name="Express"]'),
        ("press", 'button[name="Save"]'),
    ]
    replies = [on.timed(XA11Y, "tree", "--pid", str(pid))]
    for step in steps:
        replies.append(on.timed(XA11Y, "action", *step, "--pid", str(pid)))
        replies.append(on.timed(XA11Y, "tree", "--pid", str(pid)))
    return Filling(sum(took - start for took, _ in replies), "".join(text for _, text in replies))


def by_cua_driver(on: Desk, pid: int, order: Order) -> Filling:
    """After each step it asks what has changed, as its manual says."""
    steps: list[tuple[str, str, dict[str, str]]] = [
        ("set_value", "text ", {"value": order.customer}),
        ("set_value", "spin (?:button|box)", {"value": str(order.quantity)}),
        ("click", 'check box "Express"', {}),
        ("click", 'push button "Save"', {}),
    ]
    with cua_driver(on, pid) as window:
        replies = [window.read(**WHOLE)]
        tree = replies[0].text
        for tool, pattern, arguments in steps:
            found = re.search(rf"\[(\d+)\] {pattern}", tree)
            assert found, tree
            replies.append(window.act(tool, f"{replies[-1].data['snapshot_id']}:{found[1]}", **arguments))
            replies.append(window.read(**WHOLE, since="latest"))
    return Filling(sum(reply.took for reply in replies), "".join(reply.text for reply in replies))


def by_offhand(on: Desk, pid: int, order: Order) -> Filling:
    fields = ["Customer", order.customer, "Quantity", str(order.quantity), "Express", "on" if order.express else "off"]
    with offhand_mcp(on) as client:
        replies = [
            client.call("snapshot", app=str(pid)),
            client.call("fill", fields=fields),
            client.call("click", target="Save"),
        ]
    return Filling(sum(reply.took for reply in replies), "".join(reply.text for reply in replies))


def form(on: Desk) -> None:
    """Each fills three fields and saves, and sees the effect of each step. The form saves at once."""
    count_tokens = tokenizer()
    numbers = count(2)

    def fill(pid: int, tool: Callable[[Desk, int, Order], Filling]) -> Filling:
        number = next(numbers)
        orders = saved_orders(on)
        order = Order(f"Buyer {number}", number, not (orders and orders[-1]["express"]))
        filling = tool(on, pid, order)
        assert until(lambda: len(saved_orders(on)) > len(orders)), filling.said
        assert tuple(saved_orders(on)[-1][name] for name in Order._fields) == order, filling.said
        time.sleep(REST)
        return filling

    table("Filling the form", "xa11y", "cua-driver", "offhand", "Of that, the app", "Faster", "Tokens", "Fewer")
    for toolkit, rows in (("qt6", 20), ("gtk3", 20), ("gtk3", 200)):
        (on.home / "log").unlink(missing_ok=True)
        with app(on, "ORDERS_SAVE_MS=0", f"{APPS}/orders-{toolkit}", "log", str(rows)) as window:
            pid = window["pid"]
            peers = [sorted(fill(pid, tool) for _ in range(RUNS))[RUNS // 2] for tool in (by_xa11y, by_cua_driver)]
            before = cpu_seconds(pid, str(pid))
            own = sorted(fill(pid, by_offhand) for _ in range(RUNS))[RUNS // 2]
            in_app = (cpu_seconds(pid, str(pid)) - before) / RUNS
        faster = ", ".join(f"{peer.took / own.took:.1f}x" for peer in peers)
        tokens = count_tokens(own.said)
        fewer = ", ".join(f"{count_tokens(peer.said) / tokens:.0f}x" for peer in peers)
        times = (ms(filling.took) for filling in (*peers, own))
        row(f"{toolkit}, {rows} rows", *times, ms(in_app), faster, tokens, fewer)


def nothing(on: Desk) -> None:
    def timed(is_to_change: bool, *words: str) -> float:
        time.sleep(REST)
        began = time.perf_counter()
        effect = on.ask(*words)["effect"]
        took = time.perf_counter() - began
        assert (effect != "sent") == is_to_change, (words, effect)
        return took

    table(
        "Changes nothing",
        "Key that types",
        "One that does not",
        "Ratio",
        "Click that ticks",
        "On a label",
        "Ratio",
        "On a button",
    )
    for toolkit in ("gtk3", "gtk4", "qt6"):
        with app(on, f"{APPS}/orders-{toolkit}", "log"):
            on.ask("type", "Customer", "Ada")
            keys = [(timed(True, "key", "a"), timed(False, "key", "right")) for _ in range(5)]
            clicks = [(timed(True, "click", "Express"), timed(False, "click", "Ready")) for _ in range(5)]
            button = median(3, lambda: timed(False, "click", "Billing > Edit"))
        cells = []
        for pairs in (keys, clicks):
            changing, idle = (statistics.median(times) for times in zip(*pairs, strict=True))
            cells += [ms(changing), ms(idle), f"{idle / changing:.1f}x"]
        row(toolkit, *cells, ms(button))
