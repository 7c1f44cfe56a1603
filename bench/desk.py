"""A private desktop with a throwaway home, and offhand run on it."""

import json
import os
import select
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
APPS = ROOT / "crates/offhand/tests/apps"
OFFHAND = os.environ["OFFHAND_BINARY"]

NOBODY = 65534

Json = dict[str, Any]


def walk(elements: list[Json]) -> Iterator[Json]:
    for element in elements:
        yield element
        yield from walk(element["children"])


def until(holds: Callable[[], bool], limit: float = 10) -> bool:
    """False if it has not come to hold within so many seconds."""
    end = time.monotonic() + limit
    while not holds():
        if time.monotonic() > end:
            return False
        time.sleep(0.005)
    return True


class Desk:
    def __init__(self, home: Path, env: dict[str, str]) -> None:
        self.home = home
        self.env = env

    def timed(self, *command: str, limit: float = 300) -> tuple[float, str]:
        """The seconds that a whole command takes, and what it prints."""
        with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as errors:
            began = time.perf_counter()
            with subprocess.Popen(command, env=self.env, cwd=self.home, stdout=out, stderr=errors) as child:
                # Python's own timeout polls, which adds a millisecond or more.
                ended = os.pidfd_open(child.pid)
                in_time = select.select([ended], [], [], limit)[0]
                took = time.perf_counter() - began
                os.close(ended)
                if not in_time:
                    child.kill()
            said, complaints = (os.pread(file.fileno(), file.tell(), 0).decode() for file in (out, errors))
        if child.returncode != 0:
            raise RuntimeError(f"{command}: {said}{complaints}")
        return took, said

    def ask(self, *words: str) -> Json:
        data: Json = json.loads(self.timed(OFFHAND, "--json", "--timeout", "4m", *words)[1])["data"]
        return data

    @contextmanager
    def app(self, *command: str) -> Iterator[Json]:
        """Launches an app, after any NAME=VALUE words, and gives its window."""
        window = self.ask("launch", "env", "--", *command)["window"]
        try:
            yield window
        finally:
            self.ask("quit", str(window["pid"]), "--force", "--confirm")


@contextmanager
def desk(**variables: str) -> Iterator[Desk]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        home = Path(folder)
        settings = home / ".config/glib-2.0/settings"
        settings.mkdir(parents=True)
        # GNOME Calculator would otherwise go online for exchange rates.
        (settings / "keyfile").write_text("[org/gnome/calculator]\nrefresh-interval=0\n")
        env = {
            "HOME": folder,
            "TMPDIR": folder,
            "OFFHAND_HOME": f"{folder}/offhand",
            "PATH": "/usr/local/bin:/usr/bin:/bin",
            "LANG": "C.UTF-8",
            "GSK_RENDERER": "cairo",
            "GSETTINGS_BACKEND": "keyfile",
            **variables,
        }
        command = [OFFHAND, "desktop", "run", "--", "sh", "-c", "env; echo; exec cat"]
        with subprocess.Popen(command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as keeper:
            assert keeper.stdout
            for line in iter(keeper.stdout.readline, "\n"):
                name, value = line.rstrip("\n").split("=", 1)
                env[name] = value
            yield Desk(home, env)


@contextmanager
def sway(on: Desk) -> Iterator[Desk]:
    """A Wayland desktop without a screen, which has the buses of this one."""
    env = {name: value for name, value in on.env.items() if name not in ("DISPLAY", "XAUTHORITY", "OFFHAND_DESKTOP")}
    folder = on.home / "sway"
    folder.mkdir()
    config = 'output * resolution 1600x1000\nswaybg_command -\nfor_window [title=".*"] floating enable\nexec env >new && mv new variables\n'
    (folder / "config").write_text(config)
    # It does not run as root.
    user = NOBODY if os.geteuid() == 0 else None
    if user:
        on.home.chmod(0o711)
        os.chown(folder, user, user)
    headless = {"WLR_BACKENDS": "headless", "WLR_RENDERER": "pixman", "WLR_LIBINPUT_NO_DEVICES": "1"}
    headless["XDG_RUNTIME_DIR"] = str(folder)
    command = ["sway", "-c", "config"]
    with subprocess.Popen(
        command, cwd=folder, env=env | headless, user=user, group=user, stderr=subprocess.DEVNULL
    ) as compositor:
        try:
            assert until((folder / "variables").exists), "sway has not started"
            told = dict(line.split("=", 1) for line in (folder / "variables").read_text().splitlines())
            env |= {"XDG_SESSION_TYPE": "wayland", "SWAYSOCK": told["SWAYSOCK"]}
            env["WAYLAND_DISPLAY"] = str(folder / told["WAYLAND_DISPLAY"])
            yield Desk(on.home, env)
        finally:
            compositor.terminate()
