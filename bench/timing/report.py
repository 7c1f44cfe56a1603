"""Figures as Markdown tables."""

import statistics
from collections.abc import Callable


def median(times: int, measure: Callable[[], float]) -> float:
    return statistics.median(measure() for _ in range(times))


def ms(seconds: float) -> str:
    return f"{seconds * 1000:,.0f}" if seconds >= 0.01 else f"{seconds * 1000:.1f}"


def table(*header: str) -> None:
    print(f"\n| {' | '.join(header)} |\n|{'---|' * len(header)}")


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
