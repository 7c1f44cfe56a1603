from datetime import date

from offhand import Desktop, Row


def open_books(desktop: Desktop, job: int) -> None:
    books = desktop.window(app="homebank")
    if not books.exists():
        books = desktop.launch("homebank", "books.xhb")
    books.button("Add").click()


def book(desktop: Desktop, row: Row) -> None:
    books = desktop.window(app="homebank")
    form = books.dialog("Add transaction")
    day = date.fromisoformat(row["Date"])
    form.fill({"Date": f"{day:%m/%d/%y}", "Amount": f"-{row['Amount']}", "Payee": row["Supplier"]})
    form.button("Add").click()
    books.prove(cleared=form.get_by_label("Payee"))


def save(desktop: Desktop, job: int) -> None:
    books = desktop.window(app="homebank")
    books.dialog("Add transaction").button("Close").click()
    books.button("Save").click()
    books.prove(books.button("Save"), state="disabled")


COLUMNS = ["Date", "Amount", "Supplier"]

if __name__ == "__main__":
    with Desktop.private() as desktop:
        desktop.run_rows(
            "invoices.xlsx", book, columns=COLUMNS, setup=open_books, teardown=save, out="done.xlsx", resume=True
        )
