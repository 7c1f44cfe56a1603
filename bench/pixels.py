"""Reads real GTK and Qt windows from pixels alone, and scores that against their trees and against tesseract."""

import csv
import os
import statistics
import sys
from collections.abc import Iterator
from dataclasses import dataclass

from desk import APPS, OFFHAND, Desk, Json, desk, walk
from PIL import Image

THEMES = {
    "light": [],
    "dark": ["GTK_THEME=Adwaita:dark", "ADW_DEBUG_COLOR_SCHEME=prefer-dark", "QT_STYLE_OVERRIDE=adwaita-dark"],
}
WINDOWS = {
    "GTK 3 widget factory": ["gtk3-widget-factory"],
    "GTK 4 widget factory": ["gtk4-widget-factory"],
    "GNOME Calculator": ["gnome-calculator"],
    "Mousepad": ["mousepad"],
    "FeatherPad (Qt 5)": ["featherpad", "--standalone"],
    "GTK 3 order form": [f"{APPS}/orders-gtk3", "log"],
    "Qt 6 order form": [f"{APPS}/orders-qt6", "log"],
}
CONTROLS = {
    "button",
    "checkbox",
    "radio",
    "textbox",
    "combobox",
    "spinbutton",
    "slider",
    "switch",
    "tab",
    "menu",
    "link",
}
# Native roles whose name is written on them, unless a label inside says it.
WRITTEN = {"label", "push-button", "toggle-button", "check-box", "radio-button", "page-tab", "menu", "menu-item"} | {
    "table-cell",
    "table-column-header",
    "column-header",
    "link",
}


@dataclass(frozen=True)
class Box:
    left: float
    top: float
    right: float
    bottom: float

    @staticmethod
    def of(element: Json) -> "Box":
        at = element["bounds"]
        return Box(at["x"], at["y"], at["x"] + at["width"], at["y"] + at["height"])

    def holds_middle(self, other: "Box", margin: int = 0) -> bool:
        x, y = (other.left + other.right) // 2, (other.top + other.bottom) // 2
        return self.left - margin <= x < self.right and self.top <= y < self.bottom

    def clip(self, other: "Box") -> "Box":
        corner = max(self.left, other.left), max(self.top, other.top)
        return Box(*corner, min(self.right, other.right), min(self.bottom, other.bottom))


def in_view(elements: list[Json], clip: Box) -> Iterator[Json]:
    """Those that nothing has scrolled away or cut off."""
    for element in elements:
        inside = clip
        if element["bounds"]:
            box = Box.of(element)
            if box.clip(clip) == box and box.right > box.left and "offscreen" not in element["states"]:
                yield element
            if element["role"] in ("scroll-pane", "table", "tree-table"):
                inside = box.clip(clip)
        yield from in_view(element["children"], inside)


def plain(text: str) -> str:
    return " ".join(text.replace("…", "...").split())


def labels(tree: list[Json], window: Box) -> list[tuple[str, Box]]:
    found = []
    for element in in_view(tree, window):
        text, box = plain(element["value"] or element["name"]), Box.of(element)
        inner = [part for part in walk(element["children"]) if part["role"] in WRITTEN | {"image", "icon"}]
        width, height = box.right - box.left, box.bottom - box.top
        # An icon's name is not written anywhere, and neither is a label that has no room.
        has_room = width >= 4.5 * len(text) and (element["role"] == "label" or len(text) <= 3 or width > 1.5 * height)
        if element["role"] in WRITTEN and not inner and has_room and any(c.isalnum() for c in text):
            found.append((text, box))
    return found


def tesseract(on: Desk) -> list[tuple[str, Box]]:
    on.ask("shot", "-o", "shot.png", "--max-size", "4000")
    with Image.open(on.home / "shot.png") as shot:
        shot.convert("L").resize((2 * shot.width, 2 * shot.height), Image.Resampling.BICUBIC).save(
            on.home / "large.png"
        )
    table = on.timed("env", "OMP_THREAD_LIMIT=1", "tesseract", "large.png", "-", "--psm", "11", "tsv")[1]
    words = []
    for row in csv.DictReader(table.splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE):
        x, y, width, height = (int(row[name]) / 2 for name in ("left", "top", "width", "height"))
        # It reads a border as one of these.
        if word := row["text"].strip("[]|_ "):
            words.append((word, Box(x, y, x + width, y + height)))
    return words


def score(on: Desk, window: Json) -> list[int]:
    """How many labels there are, how many offhand and tesseract read, how many controls, and how many are hit."""
    whole = Box(0, 0, window["bounds"]["width"], window["bounds"]["height"])
    truth = labels(on.ask("snapshot", "--all", "--raw", "--source", "tree")["tree"], whole)
    told = in_view(on.ask("snapshot", "--all", "--source", "tree")["tree"], whole)
    controls = [element for element in told if element["role"] in CONTROLS]
    seen = [element for element in walk(on.ask("snapshot", "--all", "--raw", "--source", "pixels")["tree"])][1:]
    words = tesseract(on)

    def readings(box: Box) -> list[str]:
        # A check box takes the name that is written to its right.
        near = [one for one in seen if box.holds_middle(Box.of(one), 30 if one["shape"] in ("square", "circle") else 0)]
        near += [one for one in seen if one["shape"] and Box.of(one).holds_middle(box)]
        return [plain(one["value"] or one["name"]) for one in near]

    for one in seen:
        one.setdefault("shape", "")
    misread = [(text, readings(box)) for text, box in truth if text not in readings(box)]
    # Tesseract gives words, so it gets the benefit of being told where each label is.
    rival = sum(
        f" {text} " in f" {' '.join(word for word, at in words if box.holds_middle(at))} " for text, box in truth
    )
    missed = [one for one in controls if not any(Box.of(one).holds_middle(Box.of(other)) for other in seen)]
    print(f"  misread {misread}, missed {[(one['role'], one['name']) for one in missed]}", file=sys.stderr)
    return [len(truth), len(truth) - len(misread), rival, len(controls), len(controls) - len(missed)]


def second_look(on: Desk, form: str) -> tuple[float, float]:
    """The seconds of a first look with the models loaded, and of one after the status line has changed."""
    on.ask("stop")
    with on.app(f"{APPS}/orders-tk", "log"):
        pass
    with on.app(f"{APPS}/{form}", "log"):
        look = (OFFHAND, "snapshot", "--source", "pixels", "--timeout", "4m")
        first = on.timed(*look)[0]
        on.ask("click", "Save")
        on.ask("wait", "--text", "Order saved")
        second, shown = on.timed(*look)
        assert "Order saved" in shown, shown
        return first, second


def main() -> None:
    print("| Window | Labels | Read exactly | By tesseract at 2x | Controls | With a click point inside |")
    print("|---|---|---|---|---|---|")
    totals = [0] * 5
    with desk(OFFHAND_MODELS=os.environ["OFFHAND_MODELS"]) as on:
        for name, command in WINDOWS.items():
            for theme, variables in THEMES.items():
                with on.app(*variables, *command) as window:
                    counts = score(on, window)
                totals = [total + count for total, count in zip(totals, counts, strict=True)]
                print(f"| {name}, {theme} | {' | '.join(map(str, counts))} |", flush=True)
        texts, read, rival, controls, hit = totals
        print(f"| **All** | {texts} | {read / texts:.1%} | {rival / texts:.1%} | {controls} | {hit / controls:.1%} |\n")
        for form in ("orders-gtk3", "orders-qt6"):
            looks = [second_look(on, form) for _ in range(3)]
            first, second = (statistics.median(times) for times in zip(*looks, strict=True))
            print(
                f"{form}: first look {first * 1000:.0f} ms, second {second * 1000:.0f} ms, {second / first:.3f} of it"
            )


if __name__ == "__main__":
    main()
