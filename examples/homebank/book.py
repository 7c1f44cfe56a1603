from offhand import Desktop, expect

with Desktop.private() as desktop:
    books = desktop.launch("homebank", "books.xhb")
    books.button("Add").click()

    form = books.dialog("Add transaction")
    form.fill({"Date": "12/01/26", "Amount": "-12.50", "Payee": "Café Nord"})
    form.button("Add").click()
    expect(form.get_by_label("Payee")).to_be_empty()
    form.button("Close").click()

    books.button("Save").click()
    expect(books.button("Save")).to_be_disabled()
