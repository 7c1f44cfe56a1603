"""A private desktop with a throwaway home, and offhand run on it."""

import json
import os
import select
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
APPS = ROOT / "crates/offhand/tests/apps"
OFFHAND = os.environ["OFFHAND_BINARY"]

Json = dict[str, Any]


def walk(elements: list[Json]) -> Iterator[Json]:
    for element in elements:
        yield element
        yield from walk(element["children"])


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
