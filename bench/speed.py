"""Times offhand beside xa11y, cua-driver and xdotool, in turn on the same live apps.

usage: speed.py [snapshots] [others] [form] [nothing] [flows] [jobs] [tables] [call] [wait] [watched] [service]
"""

import sys

from desk import desk
from timing.actions import form, nothing
from timing.batches import flows, jobs
from timing.latency import call, wait, watched
from timing.service import service
from timing.snapshots import others, snapshots
from timing.tables import tables

PARTS = (snapshots, others, form, nothing, flows, jobs, tables, call, wait, watched, service)


def main() -> None:
    parts = {part.__name__: part for part in PARTS}
    if not set(sys.argv[1:]) <= parts.keys():
        sys.exit(__doc__)
    for name in sys.argv[1:] or parts:
        with desk() as on:
            parts[name](on)


if __name__ == "__main__":
    main()
