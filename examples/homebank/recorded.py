"""Recorded with offhand."""

from offhand import Desktop


def job(desktop: Desktop, date: str, amount: str, payee: str) -> None:
    homebank = desktop.window(app="homebank").main
    homebank.button("Add").click()

    add_transaction = homebank.dialog("Add transaction")
    add_transaction.fill({"Date": date, "Amount": amount, "Payee": payee})
    add_transaction.button("Add").click()
    homebank.prove(cleared=homebank.get_by_label("Payee"))
    add_transaction.button("Close").click()
    homebank.button("Save").click()
    homebank.prove(shows=homebank.button("Save"), state="disabled")


if __name__ == "__main__":
    with Desktop() as desktop, desktop.watch():
        job(desktop, date="12/01/26", amount="-12.50", payee="Café Nord")
