"""Draws times as bars on a logarithmic scale."""

import math
from collections.abc import Mapping, Sequence
from html import escape

COLORS = ("#9aa4b1", "#2f81f7", "#2da44e")
LEFT, DECADE, BAR = 190, 110, 12


def chart(legend: Sequence[str], series: Mapping[str, Sequence[float]]) -> str:
    """An SVG file with a group of bars for each entry, whose values are seconds."""
    group = BAR * (len(legend) + 1)
    bottom = 40 + group * len(series)
    parts = [f'<rect width="760" height="{bottom + 24}" fill="white"/>']
    for power, label in enumerate(("1 ms", "10 ms", "100 ms", "1 s", "10 s")):
        x = LEFT + DECADE * power
        parts.append(f'<path d="M{x} 34V{bottom}" stroke="#ddd"/>')
        parts.append(f'<text x="{x}" y="{bottom + 14}" text-anchor="middle">{label}</text>')
    for index, (name, color) in enumerate(zip(legend, COLORS, strict=True)):
        x = LEFT + 140 * index
        parts.append(f'<path d="M{x} 10h10v10h-10z" fill="{color}"/><text x="{x + 15}" y="19">{escape(name)}</text>')
    for number, (name, times) in enumerate(series.items()):
        top = 40 + group * number
        parts.append(f'<text x="{LEFT - 8}" y="{top + 22}" text-anchor="end">{escape(name)}</text>')
        for index, (seconds, color) in enumerate(zip(times, COLORS, strict=True)):
            width, y = max(1, round(DECADE * math.log10(seconds * 1000))), top + BAR * index
            parts.append(f'<path d="M{LEFT} {y}h{width}v{BAR - 1}h-{width}z" fill="{color}"/>')
            parts.append(f'<text x="{LEFT + width + 4}" y="{y + 9}" font-size="10">{seconds * 1000:,.0f}</text>')
    size = f'viewBox="0 0 760 {bottom + 24}" font-family="sans-serif" font-size="12"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size}>\n' + "\n".join(parts) + "\n</svg>\n"
