"""The libraries on real apps. What happened is judged by the app's own log or file. Run by scripts/test-libraries."""

import shutil

import pytest
from offhand import Desktop
from support import EXAMPLES, Form

pytest_plugins = ["pytester"]


@pytest.fixture(scope="session")
def shared():
    """One private desktop for most tests, since each start takes a second. The machine may be busy."""
    with Desktop.private(timeout=60_000) as desktop:
        yield desktop


@pytest.fixture
def open_form(shared, tmp_path):
    """Opens one of the apps that log what they do."""
    forms = []

    def open_form(app, *args):
        forms.append(Form(shared, app, tmp_path / f"log-{len(forms)}", *args))
        return forms[-1]

    yield open_form
    for form in forms:
        form.end()


@pytest.fixture
def orders(open_form):
    return open_form("orders-gtk3")


@pytest.fixture
def homebank(tmp_path, monkeypatch):
    """A copy of the HomeBank example, which is also the home of the apps."""
    folder = shutil.copytree(EXAMPLES / "homebank", tmp_path / "homebank")
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.chdir(folder)
    return folder
