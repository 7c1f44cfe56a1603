import contextlib
import json
import os
import signal
import subprocess
import time
from datetime import date
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).parents[2]
APPS = ROOT / "crates/offhand/tests/apps"
EXAMPLES = ROOT / "examples"
NPM = ROOT / "packaging/npm"
OFFHAND = os.environ["OFFHAND_BINARY"]
# For a call that is meant to run out of time. In milliseconds.
BRIEFLY = 300


def until(condition):
    end = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < end, "it never happened"
        time.sleep(0.02)
    return value


def cli(*words):
    return json.loads(subprocess.run([OFFHAND, "--json", *words], stdout=subprocess.PIPE, check=True).stdout)["data"]


def running_desktops():
    return [desktop["name"] for desktop in cli("desktop", "list")["desktops"]]


def logged(log, event):
    lines = log.read_text().split("\n")[:-1] if log.exists() else []
    return [entry for entry in map(json.loads, lines) if entry["event"] == event]


class Form:
    """An app's window, and its log."""

    def __init__(self, desktop, app, log, *args):
        self.log = log
        self.window = desktop.launch(APPS / app, log, *args, timeout=60_000)
        self.pid = self.window.info()["pid"]
        self.desktop = desktop

    def logged(self, event):
        return logged(self.log, event)

    def once(self, event):
        [entry] = until(lambda: self.logged(event))
        return entry

    def end(self):
        with contextlib.suppress(ProcessLookupError):
            os.kill(self.pid, signal.SIGKILL)
        until(lambda: all(window["pid"] != self.pid for window in self.desktop.commands.windows()["windows"]))


def run(folder, *command):
    """Runs a program that has to work, and gives what it has printed."""
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"
    return done.stdout


def compiled(folder, name):
    """Compiles a TypeScript file strictly, as a user of the package would, and gives the command that runs it."""
    modules = folder / "node_modules"
    modules.mkdir(exist_ok=True)
    (modules / "offhand").symlink_to(NPM)
    (modules / "@types").symlink_to(NPM / "node_modules/@types")
    run(folder, "tsc", "--strict", "--noUnusedLocals", "--target", "es2022", "--module", "node16", name)
    return ["node", name.removesuffix("ts") + "js"]


def saved_bookings(folder):
    """The date, amount and payee of each booking in HomeBank's file."""
    books = ElementTree.parse(folder / "books.xhb")
    payees = {payee.get("key"): payee.get("name") for payee in books.iter("pay")}
    return [
        (date.fromordinal(int(one.get("date"))).isoformat(), float(one.get("amount")), payees[one.get("payee")])
        for one in books.iter("ope")
    ]
