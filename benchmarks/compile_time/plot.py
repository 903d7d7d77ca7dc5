"""Draws compile time against size, a panel for each family, as SVG on logarithmic axes."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence

from benchmarks.harness import Figures

COLUMNS = 3
PANEL_WIDTH, PANEL_HEIGHT = 230, 170
LEFT, TOP, GAP_X, GAP_Y = 60, 66, 56, 70
# The ends of each axis, as powers of ten.
INSTRUCTIONS = (0, 4)
SECONDS = (-3, 1)
SIDES = {"ours": ("hlokit", "#0072b2"), "xla": ("XLA", "#d55e00")}


def fraction(value: float, powers: tuple[int, int]) -> float:
    return (math.log10(value) - powers[0]) / (powers[1] - powers[0])


def x_of(instructions: float) -> float:
    return round(PANEL_WIDTH * fraction(instructions, INSTRUCTIONS), 1)


def y_of(seconds: float) -> float:
    return round(PANEL_HEIGHT * (1 - fraction(seconds, SECONDS)), 1)


def text(x: float, y: float, words: str, anchor: str = "middle", color: str = "#222") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}" fill="{color}">{words}</text>'


def grid() -> Iterator[str]:
    for power in range(INSTRUCTIONS[0], INSTRUCTIONS[1] + 1):
        yield f'<path d="M{x_of(10**power)} 0V{PANEL_HEIGHT}" stroke="#ddd"/>'
        yield text(x_of(10**power), PANEL_HEIGHT + 18, f"{10**power:,}")
    for power in range(SECONDS[0], SECONDS[1] + 1):
        yield f'<path d="M0 {y_of(10**power)}H{PANEL_WIDTH}" stroke="#ddd"/>'
        yield text(-12, y_of(10**power) + 4, f"{10**power:g} s", anchor="end")


def curve(rows: Sequence[Figures], side: str) -> Iterator[str]:
    color = SIDES[side][1]
    points = [
        (x_of(row["instructions"]), y_of(row[side]["cpu_s"]), "timed_out" in row[side])
        for row in rows
        if "cpu_s" in row.get(side, {})
    ]
    line = " ".join(f"{x},{y}" for x, y, _ in points)
    yield f'<polyline points="{line}" fill="none" stroke="{color}" stroke-width="2"/>'
    for x, y, stopped in points:
        fill = "#fff" if stopped else color
        yield f'<circle cx="{x}" cy="{y}" r="3.5" fill="{fill}" stroke="{color}"/>'


def panel(number: int, name: str, rows: Sequence[Figures]) -> Iterator[str]:
    line, column = divmod(number, COLUMNS)
    x, y = LEFT + column * (PANEL_WIDTH + GAP_X), TOP + line * (PANEL_HEIGHT + GAP_Y)
    family = name.removesuffix("_unfused")
    yield f'<g transform="translate({x},{y})">'
    yield text(PANEL_WIDTH / 2, -12, f"{family}, {'one fusion' if family == name else 'unfused'}")
    yield from grid()
    for side in SIDES:
        yield from curve(rows, side)
    yield "</g>"


def draw(rows: Sequence[Figures]) -> str:
    """`rows` are those of the experiment `curves`."""
    families = [(name, list(own)) for name, own in itertools.groupby(rows, lambda row: row["name"])]
    width = LEFT + COLUMNS * (PANEL_WIDTH + GAP_X) - GAP_X // 2
    height = TOP + math.ceil(len(families) / COLUMNS) * (PANEL_HEIGHT + GAP_Y) - GAP_Y // 2
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        'font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="#fff"/>',
        text(LEFT, 22, "CPU time to a cubin against HLO instructions. ○: stopped.", anchor="start"),
    ]
    for i, (label, color) in enumerate(SIDES.values()):
        parts.append(text(width - 150 + 70 * i, 22, f"● {label}", anchor="start", color=color))
    for number, (name, own) in enumerate(families):
        parts += panel(number, name, own)
    return "\n".join([*parts, "</svg>\n"])
