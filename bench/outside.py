"""Reads and changes an app through pyatspi, with no help from offhand. It runs on the system's Python.

usage: outside.py walk|change|listen PID
"""

import json
import os
import sys
import time
from collections import deque
from typing import Any

import pyatspi


def walk(node: Any, depth: int) -> None:
    """Prints all that a plain reader would, a line for each node."""
    states = [pyatspi.stateToString(state) for state in node.getState().getStates()]
    try:
        bounds = list(node.queryComponent().getExtents(pyatspi.DESKTOP_COORDS))
    except NotImplementedError:
        bounds = []
    print(" " * depth, node.getRoleName(), json.dumps(node.name), *states, *bounds)
    for child in node:
        if child:
            walk(child, depth + 1)


def change(app: Any) -> None:
    """Finds a check box or a field, and changes it once for each line that comes in."""
    queue, found = deque([app]), None
    while found is None:
        node = queue.popleft()
        states, role = node.getState(), node.getRoleName()
        if not states.contains(pyatspi.STATE_VISIBLE) and node != app:
            continue
        if states.contains(pyatspi.STATE_SENSITIVE) or states.contains(pyatspi.STATE_EDITABLE):
            is_field = states.contains(pyatspi.STATE_EDITABLE) and "EditableText" in pyatspi.listInterfaces(node)
            found = node if role in ("text", "entry") and is_field or role == "check box" else None
        queue.extend(child for child in (node[index] for index in range(min(node.childCount, 60))) if child)
    print("ready", flush=True)
    for number, _ in enumerate(sys.stdin):
        if found.getRoleName() == "check box":
            found.queryAction().doAction(0)
        else:
            found.queryEditableText().setTextContents(str(100 + number))
        print("changed", flush=True)


def listen() -> None:
    """Prints the time of each event that says that the order is saved."""

    def heard(event: Any) -> None:
        now = time.time()
        if event.source.name == "Order saved":
            print(now, flush=True)

    pyatspi.Registry.registerEventListener(heard, "object:property-change:accessible-name")
    print("ready", flush=True)
    pyatspi.Registry.start()


def main() -> None:
    job, pid = sys.argv[1], int(sys.argv[2])
    if job == "listen":
        listen()
    elif pid:
        apps = [app for app in pyatspi.Registry.getDesktop(0) if app and app.get_process_id() == pid]
        app = max(apps, key=lambda own: own.childCount)
        if job == "walk":
            walk(app, 0)
        else:
            change(app)
    # Freeing every node one by one would count against it.
    sys.stdout.flush()
    os._exit(0)


if __name__ == "__main__":
    main()
