"""Rows through a real Temporal server on loopback, judged by what the app has stored. Run by scripts/test-temporal.

As a program it is one worker: `on_temporal.py ADDRESS QUEUE NAME FOLDER`.
"""

import asyncio
import signal
import socket
import subprocess
import sys
import threading
from datetime import timedelta
from pathlib import Path

import offhand
import pytest
from bookings import INVOICES, book, launch, statuses, stored, table
from offhand import Desktop
from offhand.temporal import enter_rows, serve_rows
from support import run, saved_bookings, until
from temporalio.client import Client


async def work(address, queue, name, folder):
    def set_up(desktop, _):
        if name == "broken":
            desktop.launch("no-such-app")
        if not desktop.windows():
            launch(desktop, folder / "stored")

    def enter(desktop, row):
        row.results["Number"] = row.number
        book(desktop, row)
        # The app has the row, and nobody has been told.
        if name == "doomed":
            (folder / "doomed").write_text(row["Code"])
            threading.Event().wait()
        if name == "closing":
            desktop.close()

    def save(*_):
        raise OSError("the disk is full")

    client = await Client.connect(address, identity=name)
    with Desktop.private(timeout=60_000) as desktop:
        teardown = save if name == "full" else None
        await serve_rows(client, desktop, enter, task_queue=queue, setup=set_up, teardown=teardown)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@pytest.fixture(scope="module")
def address():
    port = free_port()
    start = ["temporal", "server", "start-dev", "--headless", "--ip=127.0.0.1", f"--port={port}", "--log-level=never"]
    with subprocess.Popen(start, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert any(str(port) in line for line in server.stdout), "the server has not started"
            yield f"127.0.0.1:{port}"
        finally:
            server.kill()


@pytest.fixture
def start_worker(address, tmp_path):
    workers = []

    def start_worker(name):
        command = [sys.executable, __file__, address, tmp_path.name, name, tmp_path]
        workers.append(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
        return workers[-1]

    yield start_worker
    for worker in workers:
        worker.kill()
        print(worker.communicate()[1])


@pytest.fixture
def enter(address, tmp_path):
    """Gives the outcomes, whether or not all are ok."""

    async def enter(rows, **options):
        client = await Client.connect(address)
        try:
            return await enter_rows(client, rows, id=tmp_path.name, task_queue=tmp_path.name, **options)
        except offhand.Error as error:
            if error.data is None:
                raise
            return error.data["rows"]

    return enter


def test_the_row_of_a_killed_worker_is_in_doubt_and_is_not_entered_again(start_worker, enter, tmp_path):
    rows = table(*[""] * 8)
    log = tmp_path / "stored"

    async def main():
        doomed = start_worker("doomed")
        entering = asyncio.create_task(enter(rows, heartbeat_timeout=timedelta(seconds=10)))
        await asyncio.to_thread(until, (tmp_path / "doomed").exists)
        start_worker("sound")
        # While one hangs, the other does all the rest.
        await asyncio.to_thread(until, lambda: len(stored(log)) == len(rows))
        assert not entering.done()
        doomed.kill()
        return await entering

    outcomes = asyncio.run(main())
    lost = int((tmp_path / "doomed").read_text())
    assert statuses(outcomes) == ["in_doubt" if number == lost else "ok" for number in range(1, 9)]
    for outcome in outcomes[: lost - 1] + outcomes[lost:]:
        assert (outcome["worker"], outcome["read"]) == ("sound", [{"step": "Number", "text": str(outcome["row"])}])

    assert asyncio.run(enter(rows)) == outcomes
    with pytest.raises(offhand.InvalidArgsError, match="other rows"):
        asyncio.run(enter(rows[1:]))
    assert sorted(stored(log)) == [str(number) for number in range(1, 9)]


def test_a_worker_that_gives_up_costs_no_other_row(start_worker, enter, tmp_path):
    file = tmp_path / "rows.csv"
    file.write_text("Code,Memo\n1,\n2,refuse\n3,\n")

    async def ends_with(worker, cause):
        assert cause in (await asyncio.to_thread(worker.communicate, timeout=120))[1]

    async def main():
        entering = asyncio.create_task(enter(file))
        await ends_with(start_worker("broken"), "the setup")
        # The program that has begun the batch may go, and join it again.
        entering.cancel()
        await asyncio.wait([entering])
        entering = asyncio.create_task(enter(file))
        await ends_with(start_worker("first"), "This customer is blocked")
        start_worker("second")
        return await entering

    assert statuses(asyncio.run(main())) == ["ok", "in_doubt", "ok"]
    assert sorted(stored(tmp_path / "stored")) == ["1", "3"]


def test_a_worker_that_cannot_save_takes_no_more_rows(start_worker, enter):
    async def main():
        entering = asyncio.create_task(enter(table("", "")))
        assert "the disk is full" in (await asyncio.to_thread(start_worker("full").communicate, timeout=120))[1]
        start_worker("sound")
        return await entering

    saved, unsaved = sorted(asyncio.run(main()), key=lambda outcome: outcome["status"])
    assert statuses([saved, unsaved]) == ["ok", "unconfirmed"]
    assert "the disk is full" in unsaved["error"]["message"]


def test_a_row_whose_desktop_ends_is_not_handed_on(start_worker, enter, tmp_path):
    start_worker("closing")
    assert statuses(asyncio.run(enter(table("")))) == ["in_doubt"]
    assert stored(tmp_path / "stored") == ["1"]


def test_the_example_books_each_invoice_once(address, homebank):
    with subprocess.Popen([sys.executable, "temporal_worker.py", address]) as worker:
        try:
            for _ in range(2):
                assert run(homebank, sys.executable, "temporal_batch.py", address) == "6 rows are in the books\n"
                assert sorted(saved_bookings(homebank)) == sorted(INVOICES)
            worker.send_signal(signal.SIGINT)
            assert worker.wait(60) == -signal.SIGINT
        finally:
            worker.kill()


def test_too_many_rows_are_refused(enter):
    with pytest.raises(offhand.InvalidArgsError, match="1000 rows"):
        asyncio.run(enter(table(*[""] * 1001)))


if __name__ == "__main__":
    asyncio.run(work(*sys.argv[1:4], Path(sys.argv[4])))
