import asyncio

from offhand.async_api import Desktop, expect


async def main() -> None:
    async with Desktop.private() as desktop:
        books = await desktop.launch("homebank", "books.xhb")
        await books.button("Add").click()

        form = books.dialog("Add transaction")
        await form.fill({"Date": "12/01/26", "Amount": "-12.50", "Payee": "Café Nord"})
        await form.button("Add").click()
        await expect(form.get_by_label("Payee")).to_be_empty()
        await form.button("Close").click()

        await books.button("Save").click()
        await expect(books.button("Save")).to_be_disabled()


asyncio.run(main())
