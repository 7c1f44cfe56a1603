import shutil
from pathlib import Path

from offhand import Desktop, expect


def test_a_booking_changes_the_balance(desktop: Desktop, tmp_path: Path) -> None:
    books = desktop.launch("homebank", shutil.copy("books.xhb", tmp_path))
    books.button("Add").click()

    form = books.dialog("Add transaction")
    form.fill({"Amount": "-12.50"})
    form.button("Add").click()
    form.button("Close").click()

    books.get_by_text("Current account").dblclick()
    account = desktop.window("Current account")
    expect(account.table().row().column("Balance")).to_have_text("-12.50 €")
