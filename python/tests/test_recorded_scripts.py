"""`record stop -o job.py`: the script is linted and run, and the app's own record has to be right."""

import sys

import offhand
import pytest
from support import APPS, compiled, logged, run, saved_bookings

# Each part would end a string, begin a placeholder or end a comment in one of the languages.
HOSTILE = 'a"b\\ {c} ${d} `e` \'\'\' */ \u2028\u202e\nopen("broken", "w")'


def test_a_recording_of_homebank_books_other_values(shared, homebank, monkeypatch):
    monkeypatch.setenv("OFFHAND_DESKTOP", shared.name())
    books = shared.launch("homebank", "books.xhb")
    try:
        shared.commands.record("start")
        steps = ["click button:Add", "fill Date 12/01/26 Amount -12.50 Payee 'Café Nord'", "click button:Add"]
        steps += ["expect --cleared Payee", "click button:Close", "click button:Save"]
        steps += ["expect button:Save --state disabled"]
        shared.commands.run(steps=steps, timeout=60_000)
        values = ["date=12/01/26", "amount=-12.50", "payee=Café Nord"]
        shared.commands.record("stop", output="job.py", set=values)
        assert 'add_transaction.button("Add").click(' in (homebank / "job.py").read_text()

        other = "job(desktop, '12/24/26', '-7', 'Nuts & \"bolts\"')"
        program = f"from job import *\nwith Desktop(timeout=60000) as desktop, desktop.watch(): {other}"
        run(homebank, sys.executable, "-c", program)
        # The manual's. On a busy machine a recording has longer timeouts, so the two are not compared.
        run(homebank, sys.executable, "recorded.py")
    finally:
        books.quit(force=True, confirm=True)
    as_recorded = ("2026-12-01", -12.5, "Café Nord")
    assert sorted(saved_bookings(homebank)) == [as_recorded, as_recorded, ("2026-12-24", -7, 'Nuts & "bolts"')]


def record_an_order(desktop, log):
    desktop.commands.record("start")
    window = desktop.launch(APPS / "orders-gtk3", log)
    commands = window.commands
    commands.fill(["Customer", "Ada King", "Quantity", "3", "Notes", f"For Ada King: {HOSTILE}"])
    commands.select("Country", "Japan")
    commands.check("Express")
    commands.click("button:Edit[2]")
    commands.click("Pad", at="10,20", count=2)
    commands.scroll("Open orders", "down", 2)
    commands.read("row:A-00002 > column:Total")
    commands.menu("File > Clean up")
    commands.type("Reason", HOSTILE.replace("\n", ""))
    commands.key(["esc"])
    commands.wait(gone="dialog:")
    commands.key(["ctrl+g", "ctrl+g"])
    commands.click("Save")
    commands.wait(text="Order saved")
    return window


def work_done(log):
    kinds = ["save", "edit", "clicks", "shortcut", "reached"]
    return {kind: logged(log, kind) for kind in kinds}


@pytest.mark.parametrize("name", ["job.py", "job.ts"])
def test_a_script_does_what_was_recorded_and_text_stays_text(shared, tmp_path, monkeypatch, name):
    monkeypatch.setenv("OFFHAND_DESKTOP", shared.name())
    log = tmp_path / "log"
    window = record_an_order(shared, log)
    (tmp_path / "mine.py").write_text("# offhand flow 2")
    for refused in ["mine.py", "offhand.py"]:
        with pytest.raises(offhand.InvalidArgsError, match="the recording goes on"):
            shared.commands.record("stop", output=tmp_path / refused)
    shared.commands.record("stop", output=tmp_path / name, set=["import=Ada King"])
    window.quit()
    recorded = work_done(log)
    assert recorded["save"][0]["notes"] == f"For Ada King: {HOSTILE}"
    assert (len(recorded["shortcut"]), recorded["edit"][0]["address"]) == (2, "Shipping")
    log.unlink()

    if name.endswith(".py"):
        run(tmp_path, "ruff", "check", "--no-cache", name)
        run(tmp_path, "mypy", "--strict", name)
    try:
        printed = run(tmp_path, *(compiled(tmp_path, name) if name.endswith(".ts") else [sys.executable, name]))
    finally:
        shared.commands.quit("orders-gtk3")
    assert work_done(log) == recorded
    assert "14.50" in printed
    assert not (tmp_path / "broken").exists()


def test_a_password_is_a_secret_in_a_script(shared, orders, tmp_path):
    shared.commands.record("start")
    orders.window.get_by_label("PIN").fill("73915")
    script = shared.commands.record("stop", output=tmp_path / "job.py")["script"]
    assert 'get_by_label("PIN").fill_secret("PIN")' in script
    assert "73915" not in script
