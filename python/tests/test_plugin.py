from support import APPS, running_desktops

FAILING = f"""
from offhand import expect

def test_fails(desktop, tmp_path):
    orders = desktop.launch({str(APPS / "orders-gtk3")!r}, tmp_path / "log", timeout=60_000)
    orders.fill({{"Customer": "Ada", "PIN": "73" + "91"}})
    expect(orders.table()).to_have_rows(21, timeout=2000)

def test_fails_without_a_desktop():
    assert False
"""


def run(pytester, *flags):
    pytester.makepyfile(test_orders=FAILING)
    result = pytester.runpytest_subprocess("--offhand-timeout=60000", *flags)
    result.assert_outcomes(failed=2)
    return result


def test_a_failure_leaves_a_snapshot_and_a_picture_and_no_desktop(pytester):
    before = running_desktops()
    result = run(pytester)
    result.stdout.fnmatch_lines(
        ["*expected * to have 21 rows*", "*offhand: window 1*", '*"Customer"*Ada*', "picture: *"]
    )
    [folder] = (pytester.path / "test-results").iterdir()
    assert folder.name.startswith("test_orders-py-test_fails-")
    assert (folder / "window-1.png").read_bytes().startswith(b"\x89PNG")
    snapshot = (folder / "window-1.txt").read_text()
    assert "Ada" in snapshot
    assert "7391" not in snapshot
    assert set(running_desktops()) <= set(before)


def test_on_the_person_s_desktop_their_windows_are_left_out(pytester, shared, open_form, monkeypatch):
    persons = open_form("bookings")
    monkeypatch.setenv("OFFHAND_DESKTOP", shared.name())
    try:
        run(pytester, "--offhand-own-desktop", "--offhand-output=out")
    finally:
        shared.window(app="orders-gtk3").quit()
    [snapshot] = pytester.path.glob("out/*/*.txt")
    assert "Orders" in snapshot.read_text()
    assert persons.window.title() not in snapshot.read_text()
