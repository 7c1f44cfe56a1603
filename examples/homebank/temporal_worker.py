import asyncio
import sys

from invoices import book, open_books, save
from offhand import Desktop
from offhand.temporal import serve_rows
from temporalio.client import Client


async def main() -> None:
    client = await Client.connect(sys.argv[1])
    with Desktop.private() as desktop:
        await serve_rows(client, desktop, book, task_queue="books", setup=open_books, teardown=save)


asyncio.run(main())
