from decimal import Decimal

import offhand
import pytest
from offhand import expect
from support import BRIEFLY


def test_a_form_is_filled_and_the_app_saves_it(orders):
    window = orders.window
    name = 'Zoë "Z" \\ > \u2028 Lee'
    assert window.fill({"Country": "Japan", "Quantity": Decimal(3), "Express": True})["effect"] == "verified"
    window.textbox("Customer").fill("Ada")
    window.get_by_label("Notes").fill(name)
    window.button("Save").click()
    expect(window).to_contain_text("Order saved")
    saved = orders.once("save")
    assert [saved[key] for key in ("customer", "country", "quantity", "express")] == ["Ada", "Japan", 3, True]
    assert saved["notes"] == name == window.get_by_label("Notes").input_value()
    assert window.checkbox("Express").is_checked()
    assert not window.button("Archive").is_enabled()


def test_a_locator_never_picks_among_several(orders):
    edit = orders.window.button("Edit")
    with pytest.raises(offhand.AmbiguousError) as raised:
        edit.click(timeout=BRIEFLY)
    assert (raised.value.code, raised.value.retry, len(raised.value.candidates)) == ("AMBIGUOUS", "safe", 2)
    assert "Shipping > button:Edit" in raised.value.hint
    assert orders.logged("edit") == []

    assert edit.count() == len(edit.all()) == 2
    edit.nth(1).click()
    orders.window.get_by_role("group", "Billing").button("Edit").click()
    assert [entry["address"] for entry in orders.logged("edit")] == ["Shipping", "Billing"]


def test_a_name_is_never_a_pattern_a_ref_or_a_path(orders):
    assert orders.window.locator("Sav*").exists()
    for name in ["Sav*", "e1", "Billing > Edit", 'Billing" > "Edit', "Edit[1]", "button:Save"]:
        assert orders.window.get_by_text(name).count() == 0, name
    with pytest.raises(offhand.InvalidArgsError):
        orders.window.button("Edit").first.nth(1)
    with pytest.raises(offhand.InvalidArgsError):
        orders.window.textbox("Customer").fill(None)


def test_a_look_waits_for_its_element(orders):
    status = orders.window.get_by_text("Order saved")
    assert not status.exists()
    orders.window.button("Save").click()
    assert status.inner_text() == "Order saved"
    with pytest.raises(offhand.NotFoundError):
        orders.window.get_by_text("Order lost").inner_text(timeout=BRIEFLY)


def test_a_table_is_read_whole_as_records(open_form):
    orders = open_form("orders-gtk3", "300")
    table = orders.window.table()
    expect(table).to_have_rows(300)
    records = table.records()
    assert len(records) == 300
    assert records[-1] == {"Order": "A-00300", "Buyer": "Buyer 300", "Total": "100.50"}
    assert table.row("A-00002").column("Total").inner_text() == "14.50"
    table.row("A-00250").select()
    assert orders.logged("pick")[-1]["order"] == "A-00250"
    with pytest.raises(offhand.InvalidArgsError, match="no table"):
        orders.window.textbox("Customer").records()


def test_keys_the_pointer_and_closing(shared, orders):
    window = orders.window
    window.textbox("Customer").press("a", "Shift+B", "Enter")
    assert orders.once("submit")["customer"] == "aB"
    assert window.get_by_label("Pad").hover()["tooltip"] == "Draw here"
    window.get_by_label("Pad").click(button="middle", position={"x": 5, "y": 7})
    assert orders.once("down")["button"] == 2
    assert window.table().cell("B3").inner_text() == "Buyer 3"
    expect(window.get_by_text("Ready")).to_have_text("Ready")

    window.menu("File > Clean up")
    assert shared.wait_for_window("Clean up").title() == "Orders"
    window.dialog("Clean up").press("Escape")
    window.dialog().wait_for(state="hidden")
    window.close()
    assert not window.exists()
    assert orders.logged("reached") == []


def test_each_assertion_holds_and_its_opposite_fails(orders):
    window = orders.window
    customer, express, edit = window.textbox("Customer"), window.checkbox("Express"), window.button("Edit")
    customer.fill("Ada")
    pairs = [
        (customer, "to_have_value", "not_to_have_value", ["Ada"]),
        (customer, "to_contain_text", "not_to_contain_text", ["ad"]),
        (window, "not_to_contain_text", "to_contain_text", ["Order saved"]),
        (express, "not_to_be_checked", "to_be_checked", []),
        (window.button("Archive"), "to_be_disabled", "to_be_enabled", []),
        (window.button("Save"), "to_be_visible", "to_be_hidden", []),
        (window.dialog(), "to_be_hidden", "to_be_visible", []),
        (window.get_by_text("Custom"), "to_be_hidden", "not_to_be_hidden", []),
        (window.button("Archive"), "not_to_be_enabled", "not_to_be_disabled", []),
        (window.button("Archive"), "not_to_be_focused", "to_be_focused", []),
        (express, "not_to_have_state", "to_have_state", ["checked"]),
        (customer, "not_to_be_empty", "to_be_empty", []),
        (window.table(), "to_have_rows", "not_to_have_rows", [20]),
        (edit, "to_have_count", "not_to_have_count", [2]),
        (window.button("Print"), "to_have_count", "not_to_have_count", [0]),
    ]
    for subject, holds, fails, arguments in pairs:
        getattr(expect(subject), holds)(*arguments)
        with pytest.raises(AssertionError, match="^expected "):
            getattr(expect(subject), fails)(*arguments, timeout=BRIEFLY)
    expect(window).to_have_title("Orders")
    with pytest.raises(AssertionError, match='^the name: .*"Ada"'):
        expect(customer, "the name").to_be_empty(timeout=2000)


def test_a_handler_answers_a_dialog_that_is_in_the_way(orders):
    window = orders.window
    answered = []

    def keep(dialog):
        answered.append(dialog.button("Keep").click()["did"])

    window.add_locator_handler(window.dialog("Clean up"), keep, times=2)
    window.menu("File > Clean up")
    window.fill({"Customer": "Ada"})
    window.menu("File > Clean up")
    window.button("Save").click()
    assert orders.once("save")["customer"] == "Ada"
    assert len(answered) == 2

    window.menu("File > Clean up")
    with pytest.raises(offhand.NotActionableError):
        window.main.button("Save").click(timeout=2000)
    assert (len(answered), len(orders.logged("save")), orders.logged("reached")) == (2, 1, [])


def test_a_proof_has_to_be_new(shared, open_form):
    bookings = open_form("bookings", "table")
    window = bookings.window
    with pytest.raises(offhand.InvalidArgsError, match="watch"):
        window.prove(text="Booked")
    with shared.watch():
        window.fill({"Customer": "Ada"})
        window.button("Save").click()
        window.prove(text="Booked", grown=window.table())
    with shared.watch():
        window.fill({"Customer": "Grace", "Memo": "ignore"})
        window.button("Save").click()
        expect(window).to_contain_text("Booked")
        with pytest.raises(offhand.NoEffectError):
            window.prove(text="Booked", timeout=1000)
    assert "Ada" in bookings.log.read_text()
    assert "Grace" not in bookings.log.read_text()


def test_a_shot_is_bytes(orders, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    picture = orders.window.screenshot(path="orders.png")
    assert picture.startswith(b"\x89PNG")
    assert picture == (tmp_path / "orders.png").read_bytes()
    assert len(orders.window.button("Save").screenshot()) < len(picture)


def test_events_are_an_iterator_that_misses_nothing(orders):
    events = orders.window.events(timeout=60_000)
    orders.window.menu("File > Clean up")
    opened = next(event for event in events if event["event"] == "opened")
    assert opened["window"]["title"] == "Clean up"
    assert list(orders.window.events(timeout=0)) == []
