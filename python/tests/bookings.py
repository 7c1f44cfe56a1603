"""A job for the booking form, which misbehaves as a row's memo says."""

import json

from support import APPS, BRIEFLY

# Those of examples/homebank/invoices.xlsx, as HomeBank is to have them.
INVOICES = [
    ("2026-12-01", -1250.5, "Timber yard"),
    ("2026-12-02", -900, "Hall 3"),
    ("2026-12-12", -7.8, "Café Nord"),
    ("2026-12-13", -64.25, "Nuts & bolts"),
    ("2026-12-24", -310, "Timber yard"),
    ("2026-12-31", -89.9, "Night train"),
]


def stored(log):
    """The codes of the rows that the app has stored."""
    return [json.loads(line)[1] for line in log.read_text().splitlines()] if log.exists() else []


def table(*memos):
    return [{"Customer": f"Buyer {code}", "Code": code, "Memo": memo} for code, memo in enumerate(memos, start=1)]


def statuses(outcomes):
    return [outcome["status"] for outcome in outcomes]


def launch(desktop, log, *habits):
    return desktop.launch(APPS / "bookings", log, *habits, timeout=60_000)


def book(desktop, row):
    form = desktop.window(app="bookings")
    form.fill(row)
    form.button("Save").click()
    form.prove(text="Booked", timeout=BRIEFLY if row["Memo"] in ("alert", "die") else None)
