import asyncio
import sys

from invoices import COLUMNS
from offhand.temporal import enter_rows
from temporalio.client import Client


async def main() -> None:
    client = await Client.connect(sys.argv[1])
    rows = await enter_rows(client, "invoices.xlsx", columns=COLUMNS, id="invoices-december", task_queue="books")
    print(len(rows), "rows are in the books")


asyncio.run(main())
