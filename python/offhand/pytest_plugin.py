"""For pytest: a desktop as a fixture, and a snapshot and a picture of each window when a test fails."""

import hashlib
import re
from collections.abc import Generator, Iterator
from os import PathLike
from pathlib import Path
from typing import TypedDict

import pytest

from . import Desktop, Error, Window

# An app that hangs must not hold up the report. In milliseconds.
EVIDENCE_TIMEOUT = 10_000
MAX_WINDOWS = 10
MAX_NAME_LENGTH = 100

# The desktop of the fixture, and the ids of the windows that it had before the test.
_FIXTURE = pytest.StashKey[tuple[Desktop, set[str]]]()


class DesktopOptions(TypedDict, total=False):
    size: tuple[int, int]
    timeout: float | None
    profile: str | PathLike[str] | None


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("offhand")
    group.addoption(
        "--offhand-output",
        metavar="DIR",
        default="test-results",
        help="the folder for the snapshots and pictures of failed tests (test-results)",
    )
    group.addoption("--offhand-timeout", metavar="MS", type=float, help="how long calls into a window wait (5000)")
    group.addoption(
        "--offhand-own-desktop",
        action="store_true",
        help="run on this desktop or that of OFFHAND_DESKTOP, instead of a new private one for each test",
    )


@pytest.fixture
def desktop_options(pytestconfig: pytest.Config) -> DesktopOptions:
    """The arguments for the `desktop` fixture. Override it to change them."""
    return {"timeout": pytestconfig.getoption("offhand_timeout")}


@pytest.fixture
def desktop(request: pytest.FixtureRequest, desktop_options: DesktopOptions) -> Iterator[Desktop]:
    """A private desktop, which ends with the test."""
    if request.config.getoption("offhand_own_desktop"):
        desktop = Desktop(timeout=desktop_options.get("timeout"), profile=desktop_options.get("profile"))
    else:
        desktop = Desktop.private(**desktop_options)
    with desktop:
        request.node.stash[_FIXTURE] = (desktop, set(_window_ids(desktop)))
        yield desktop


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    # After the teardown the windows are gone.
    if report.failed and report.when != "teardown":
        try:
            _add_evidence(item, report)
        except (Error, OSError) as error:
            report.sections.append(("offhand", f"no snapshot or picture: {error}"))
    return report


def _window_ids(desktop: Desktop) -> list[str]:
    listed = desktop.commands.windows(timeout=EVIDENCE_TIMEOUT)["windows"]
    return [window["id"] for window in listed if window["owner"] is None]


def _windows_of(item: pytest.Item) -> list[Window]:
    """The windows that the test has opened, and none of the person's."""
    if _FIXTURE in item.stash:
        desktop, earlier = item.stash[_FIXTURE]
        return [desktop.window(window) for window in _window_ids(desktop) if window not in earlier]
    # A suite may have fixtures of its own, such as one window for all of its tests.
    return [value for value in getattr(item, "funcargs", {}).values() if isinstance(value, Window)]


def _folder_name(test_id: str) -> str:
    words = re.sub(r"[^A-Za-z0-9_]+", "-", test_id).strip("-")
    # Two ids may differ only in what is left out.
    return f"{words[-MAX_NAME_LENGTH:]}-{hashlib.sha256(test_id.encode()).hexdigest()[:6]}"


def _add_evidence(item: pytest.Item, report: pytest.TestReport) -> None:
    output: str = item.config.getoption("offhand_output")
    folder = item.config.invocation_params.dir / output / _folder_name(item.nodeid)
    windows = _windows_of(item)
    for stale in folder.glob("window-*"):
        stale.unlink()
    for number, window in enumerate(windows[:MAX_WINDOWS], start=1):
        folder.mkdir(parents=True, exist_ok=True)
        report.sections.append((f"offhand: window {number}", _keep(window, folder / f"window-{number}")))


def _keep(window: Window, stem: Path) -> str:
    """Saves what can be had of a window, and says so. An app that hangs still has a picture."""
    lines = []
    try:
        snapshot = window.snapshot(timeout=EVIDENCE_TIMEOUT)
        stem.with_suffix(".txt").write_text(snapshot, encoding="utf-8")
        lines.append(snapshot.rstrip())
    except Error as error:
        lines.append(f"no snapshot: {error.message}")
    try:
        window.screenshot(path=stem.with_suffix(".png"), timeout=EVIDENCE_TIMEOUT)
        lines.append(f"picture: {stem.with_suffix('.png')}")
    except Error as error:
        lines.append(f"no picture: {error.message}")
    return "\n".join(lines)
