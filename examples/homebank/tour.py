"""More of the library. The manual quotes from this."""

from pathlib import Path

import offhand
from offhand import Desktop, expect

with Desktop.private(timeout=30_000) as desktop:
    books = desktop.launch("homebank", "books.xhb")

    books.add_locator_handler(books.dialog("Manage Payees"), lambda dialog: dialog.button("Close").click())

    events = books.events(timeout=30_000)
    books.menu("Manage > Payees")
    for event in events:
        if event["event"] == "opened":
            print(event["window"]["title"])
            break

    books.main.button("Add").click()
    form = books.dialog("Add transaction")

    try:
        form.get_by_label("Payment").select_option("Voucher")
    except offhand.NotFoundError as error:
        print(error.retry, error.hint)

    with desktop.watch():
        form.fill({"Date": "12/01/26", "Amount": "-12.50", "Payee": "Café Nord"})
        form.button("Add").click()
        books.prove(cleared=form.get_by_label("Payee"))

    form.button("Close").click()
    books.button("Save").click()
    expect(books.button("Save")).to_be_disabled()

    books.get_by_text("Current account").dblclick()
    account = desktop.window("Current account")
    expect(account.table()).to_have_rows(1)
    for record in account.table().records():
        print(record["Payee"], record["Expense"])
    Path("account.png").write_bytes(account.screenshot())
