"""A function for each row. What the run says is held against what the app has stored."""

import asyncio
import csv
import signal
import subprocess
import sys
from pathlib import Path

import offhand
import pytest
from bookings import INVOICES, book, launch, statuses, stored, table
from offhand import Desktop, async_api
from support import BRIEFLY, compiled, run, running_desktops, saved_bookings, until


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def log(tmp_path):
    return tmp_path / "stored"


@pytest.fixture
def open_bookings(shared, log):
    def open_bookings(*habits):
        return launch(shared, log, *habits)

    yield open_bookings
    for window in shared.windows():
        window.quit(force=True, confirm=True)


def unfinished(desktop, *args, **options):
    with pytest.raises(offhand.Error) as raised:
        desktop.run_rows(*args, **options)
    return raised.value, raised.value.data["rows"]


def results(path="done.csv"):
    return list(csv.DictReader(Path(path).read_text(encoding="utf-8-sig").splitlines()))


def test_each_row_ends_as_the_app_has_it_and_a_resume_repeats_none(shared, open_bookings, log):
    form = open_bookings()
    Path("rows.csv").write_text("Bookings of May\nCode,Memo,Unused\n1,,a\n2,typo,b\n3,refuse,c\n4,ignore,d\n5,,e\n")
    knows_typo = False

    def enter(_, row):
        # A window from before the run counts as well.
        form.fill(row)
        if row["Memo"] == "typo" and not knows_typo:
            raise ValueError("no such memo")
        row.results["Number"] = row.number
        form.button("Save").click()
        form.prove(text="Booked", timeout=BRIEFLY if row["Memo"] == "ignore" else None)

    options = {"columns": ["Code", "Memo"], "out": "done.csv", "html": "report.html", "junit": "report.xml"}
    error, rows = unfinished(shared, "rows.csv", enter, keep_going=True, **options)
    # The message of row 1 still shows in row 4.
    assert statuses(rows) == ["ok", "failed", "in_doubt", "unconfirmed", "ok"]
    assert stored(log) == ["1", "5"]
    assert isinstance(error.__cause__, ValueError)
    assert "test_rows.py:" in error.message and "ValueError: no such memo; call 1 was carried out" in error.message
    assert [(row["Code"], row["Number"]) for row in results()][:3] == [("1", "1"), ("2", ""), ("3", "3")]
    assert "This customer is blocked" in Path(rows[2]["snapshot"]).read_text()
    assert "<code>click button:&#34;Save&#34;</code>" in Path("report.html").read_text()
    assert 'tests="5"' in Path("report.xml").read_text()

    with pytest.raises(offhand.InvalidArgsError, match="has entered row 1"):
        shared.run_rows("rows.csv", enter, **options)
    knows_typo = True
    _, rows = unfinished(shared, "rows.csv", enter, resume=True, **options)
    assert statuses(rows) == ["ok", "ok", "in_doubt", "unconfirmed", "ok"]
    assert stored(log) == ["1", "5", "2"]


def test_nothing_but_proof_makes_a_row_ok(shared, open_bookings):
    form = open_bookings("curt")

    def enter(_, row):
        if row["Memo"] == "no call":
            return
        form.get_by_label("Code").fill(row["Code"])
        form.button("Save").click()
        if row["Memo"] == "old sign":
            offhand.expect(form.button("Save")).to_be_enabled()
        elif row["Memo"] == "caught":
            with pytest.raises(offhand.NoEffectError):
                form.prove(text="Filed", timeout=BRIEFLY)
        else:
            offhand.expect(form).to_contain_text("Booked")

    _, rows = unfinished(shared, table("new message", "no call", "old sign", "caught"), enter)
    assert statuses(rows) == ["ok", "unconfirmed", "unconfirmed", "unconfirmed"]
    assert "no call" in rows[1]["note"] and "call `prove`" in rows[2]["note"]

    async def never_awaited(desktop, row):
        book(desktop, row)

    error, rows = unfinished(shared, table(""), never_awaited)
    assert statuses(rows) == ["failed"] and "coroutine" in error.message


def test_on_failure_clears_up_and_the_setup_follows_a_crash(shared, open_bookings, log):
    def dismiss(desktop, _):
        desktop.window(app="bookings").button("OK").click()

    options = {"setup": lambda *_: open_bookings(), "on_failure": dismiss, "keep_going": True}
    _, rows = unfinished(shared, table("alert", "", "die", ""), book, **options)
    assert statuses(rows) == ["in_doubt", "ok", "in_doubt", "ok"]
    assert stored(log) == ["2", "4"]


def test_a_password_stays_out_of_the_reports(shared, open_form):
    orders = open_form("orders-gtk3")

    def enter(_, row):
        orders.window.get_by_label("PIN").fill(row["Key"])
        assert row["Who"] != "Bo", f"{row['Key']} is too short"
        orders.window.get_by_label("Customer").fill(row["Who"])

    rows = [{"Who": "Ada", "Key": "4711"}, {"Who": "Bo", "Key": "0815"}]
    _, outcomes = unfinished(shared, rows, enter, out="done.csv", html="report.html", limit=2)
    assert statuses(outcomes) == ["ok", "failed"]
    assert [(row["Who"], row["Key"]) for row in results()] == [("Ada", "(hidden)"), ("Bo", "(hidden)")]
    for name in ("done.csv", "done.csv.journal", "report.html"):
        assert "(hidden) is too short" in Path(name).read_text()


def test_a_form_with_a_password_hides_only_that_however_it_is_quoted(shared, open_form):
    orders = open_form("orders-gtk3")

    def enter(_, row):
        orders.window.fill({"Customer": row["Who"], "PIN": row["Key"]})
        raise ValueError(f"{row['Key']!r} or {row['Key']!a} is too short")

    unfinished(shared, [{"Who": "Ada", "Key": "o'k\\\"é"}], enter, out="done.csv")
    assert [(row["Who"], row["Key"]) for row in results()] == [("Ada", "(hidden)")]
    assert "'(hidden)' or '(hidden)' is too short" in Path("done.csv.journal").read_text()


def test_the_app_takes_the_field_that_a_function_has_typed_last(shared, open_form):
    controls = open_form("controls-gtk3")

    def enter(_, row):
        controls.window.get_by_label(row["Field"]).fill("new")

    # The second puts its old value back as it loses the focus.
    _, rows = unfinished(shared, [{"Field": "Leaving"}, {"Field": "Refusing"}], enter)
    assert statuses(rows) == ["ok", "failed"]
    assert {entry["control"] for entry in controls.logged("handler")} == {"Leaving", "Refusing"}


def test_what_cannot_work_is_refused_before_any_function(shared):
    def enter(*_):
        pytest.fail("it was called")

    Path("rows.csv").write_text("a,b\nx,1\ny,2\nTotal,3\n")
    for rows, options, cause in [
        ("rows.csv", {}, "looks like a total"),
        ("rows.csv", {"columns": ["c"]}, "no column"),
        ([{"a": 1}, {"b": 2}], {}, "row 2 has other keys"),
        ([], {}, "no rows"),
        (table(""), {"jobs": 0}, "number of jobs"),
        (table(""), {"jobs": 1000}, "number of jobs"),
        (table(""), {"resume": True, "restart": True}, "exclude"),
        (table(""), {"resum": True}, "resum"),
        (table(""), {"out": "rows.csv"}, "rows.csv"),
    ]:
        with pytest.raises(offhand.InvalidArgsError, match=cause):
            shared.run_rows(rows, enter, **options)

    def nested(desktop, _):
        with pytest.raises(offhand.InvalidArgsError, match="in a run already"):
            desktop.run_rows(table(""), enter)
        with pytest.raises(offhand.InvalidArgsError, match="part of a row"):
            desktop.commands.run(steps=["windows"])
        desktop.windows()

    assert statuses(shared.run_rows(table(""), nested)) == ["ok"]
    with shared.watch(), pytest.raises(offhand.InvalidArgsError, match="watch"):
        shared.run_rows(table(""), enter)


def test_jobs_have_private_desktops_and_a_teardown_saves_their_rows(tmp_path):
    names = {}

    def set_up(desktop, job):
        names[job] = desktop.name()
        launch(desktop, tmp_path / f"stored-{job}", "buffers")
        until(lambda: len(names) == 2)

    def enter(desktop, row):
        with pytest.raises(offhand.NotRunningError, match="no function"):
            outer.windows()
        book(desktop, row)

    def save(desktop, _):
        form = desktop.window(app="bookings")
        form.button("Write file").click()
        form.prove(text="File written")

    with Desktop(timeout=60_000) as outer:
        rows = outer.run_rows(table(*[""] * 4), enter, setup=set_up, teardown=save, jobs=2)
    assert statuses(rows) == ["ok"] * 4
    assert sorted(stored(tmp_path / "stored-1") + stored(tmp_path / "stored-2")) == ["1", "2", "3", "4"]
    assert len(set(names.values())) == 2 and not set(names.values()) & set(running_desktops())


SIGNALLED = """
import os, sys
from bookings import table
from offhand import Desktop

def enter(desktop, row):
    form = desktop.window(app="bookings")
    form.fill(row)
    form.button("Save").click()
    if row["Memo"].isdigit():
        os.kill(os.getpid(), int(row["Memo"]))
    form.prove(text="Booked")

with Desktop(sys.argv[1], timeout=60_000) as desktop:
    desktop.run_rows(table(2, 9, ""), enter, out="done.csv", resume=True, name="signalled")
"""


def test_ctrl_c_lets_the_row_end_and_a_kill_leaves_it_in_doubt(shared, open_bookings, log):
    open_bookings()
    program = f"import sys; sys.path.append({str(Path(__file__).parent)!r})\n{SIGNALLED}"

    def resume():
        # Its offhand has ended too once nothing holds this pipe.
        ended = subprocess.run([sys.executable, "-c", program, shared.name()], stderr=subprocess.PIPE, check=False)
        return ended.returncode, statuses(results())

    assert resume() == (-signal.SIGINT, ["ok", "not run", "not run"])
    assert resume() == (-signal.SIGKILL, ["ok", "in doubt", "not run"])
    assert resume() == (1, ["ok", "in doubt", "ok"])
    assert stored(log) == ["1", "2", "3"]


def test_a_cancelled_task_ends_its_row_and_runs_the_teardown(shared, open_bookings, log):
    open_bookings("buffers")

    async def enter(desktop, row):
        form = desktop.window(app="bookings")
        await form.fill(row)
        running.cancel()
        await form.button("Save").click()
        await form.prove(text="Booked")

    async def save(desktop, _):
        form = desktop.window(app="bookings")
        await form.button("Write file").click()
        await form.prove(text="File written")

    async def main():
        nonlocal running
        async with async_api.Desktop(shared.name(), timeout=60_000) as desktop:
            running = asyncio.create_task(desktop.run_rows(table("", ""), enter, teardown=save, out="done.csv"))
            with pytest.raises(asyncio.CancelledError):
                await running
            assert len(await desktop.windows()) == 1

    running = None
    asyncio.run(main())
    assert statuses(results()) == ["ok", "not run"]
    assert stored(log) == ["1"]


@pytest.mark.parametrize("name", ["invoices.py", "invoices.mts"])
def test_the_example_books_each_invoice_once(homebank, name):
    command = compiled(homebank, name) if name.endswith("ts") else [sys.executable, name]
    for _ in range(2):
        run(homebank, *command)
        assert saved_bookings(homebank) == INVOICES
