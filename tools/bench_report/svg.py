"""Line charts in SVG: a grid of panels under one title, with a logarithmic y axis."""

from __future__ import annotations

import math
from dataclasses import dataclass
from html import escape

from wording import time_unit

WIDTH = 900
MARGIN = 20
TITLE_HEIGHT = 58
LEGEND_HEIGHT = 22
LEGEND_COLUMNS = 6
INK = "#1f2328"
MUTED = "#59636e"
GRID = "#e3e6ea"
ENDING = f'fill="{MUTED}" text-anchor="end"'
CENTRED = f'fill="{MUTED}" text-anchor="middle"'
FONT = 'font-family="Helvetica, Arial, sans-serif" font-size="12"'


@dataclass(frozen=True)
class Pen:
    colour: str
    width: float = 1.5
    dashed: bool = False

    def attributes(self) -> str:
        dashes = ' stroke-dasharray="5 4"' if self.dashed else ""
        return f'stroke="{self.colour}" stroke-width="{self.width}"{dashes}'


@dataclass(frozen=True)
class Line:
    pen: Pen
    points: list[tuple[float, float]]  # y is in nanoseconds


@dataclass(frozen=True)
class Panel:
    title: str
    lines: list[Line]
    x_marks: dict[float, str]  # the outer two are the ends of the axis
    decades: range  # of the y axis
    dotted: bool = False


def decades_of(lines: list[Line]) -> range:
    values = [max(y, 0.1) for line in lines for _, y in line.points]
    return range(math.floor(math.log10(min(values))), math.floor(math.log10(max(values))) + 2)


def text(x: float, y: float, words: str, style: str = f'fill="{MUTED}"') -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(words)}</text>'


def rule(x: float, y: float, x_end: float, y_end: float, pen: Pen) -> str:
    return f'<path d="M{x:.1f} {y:.1f}L{x_end:.1f} {y_end:.1f}" {pen.attributes()}/>'


def draw_panel(panel: Panel, x: float, y: float, width: float, height: float) -> list[str]:
    left, right, top, bottom = x + 50, x + width - 22, y + 28, y + height - 32
    first, last = min(panel.x_marks), max(panel.x_marks)

    def across(value: float) -> float:
        return left + (right - left) * ((value - first) / (last - first) if last > first else 0.5)

    def up(nanoseconds: float) -> float:
        above = math.log10(max(nanoseconds, 0.1)) - panel.decades[0]
        return bottom - (bottom - top) * above / (len(panel.decades) - 1)

    parts = [text(x + 8, y + 16, panel.title, f'fill="{INK}" font-size="13" font-weight="bold"')]
    for decade in panel.decades:
        level = up(10.0**decade)
        value, unit = time_unit(10.0**decade)
        parts.append(rule(left, level, right, level, Pen(GRID, 1)))
        parts.append(text(left - 6, level + 4, f"{value:g} {unit}", ENDING))
    for value, label in panel.x_marks.items():
        parts.append(rule(across(value), bottom, across(value), bottom + 4, Pen(MUTED, 1)))
        parts.append(text(across(value), bottom + 18, label, CENTRED))
    for line in reversed(panel.lines):  # the first ends up on top
        spots = [(across(x_value), up(y_value)) for x_value, y_value in line.points]
        path = " ".join(f"{a:.1f},{b:.1f}" for a, b in spots)
        stroke = f'stroke-linejoin="round" {line.pen.attributes()}'
        parts.append(f'<polyline points="{path}" fill="none" {stroke}/>')
        if panel.dotted:
            style = f'r="{line.pen.width + 1}" fill="{line.pen.colour}"'
            parts += [f'<circle cx="{a:.1f}" cy="{b:.1f}" {style}/>' for a, b in spots]
    return parts


def draw_legend(legend: dict[str, Pen]) -> list[str]:
    parts = []
    for index, (name, pen) in enumerate(legend.items()):
        x = MARGIN + index % LEGEND_COLUMNS * (WIDTH - 2 * MARGIN) / LEGEND_COLUMNS
        y = TITLE_HEIGHT + 12 + index // LEGEND_COLUMNS * LEGEND_HEIGHT
        parts += [rule(x, y, x + 24, y, pen), text(x + 30, y + 4, name, f'fill="{INK}"')]
    return parts


def chart(
    title: str,
    subtitle: str,
    panels: list[Panel],
    *,
    columns: int,
    panel_height: int,
    legend: dict[str, Pen],
) -> str:
    top = TITLE_HEIGHT + 6 + math.ceil(len(legend) / LEGEND_COLUMNS) * LEGEND_HEIGHT
    height = top + math.ceil(len(panels) / columns) * panel_height + 6
    width = (WIDTH - 2 * MARGIN) / columns
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}"'
        f' viewBox="0 0 {WIDTH} {height}" {FONT}>',
        f"<title>{escape(title)}</title>",
        '<rect width="100%" height="100%" fill="white"/>',  # for readers with a dark theme
        text(MARGIN, 28, title, f'fill="{INK}" font-size="17" font-weight="bold"'),
        text(MARGIN, 47, subtitle),
        *draw_legend(legend),
    ]
    for index, panel in enumerate(panels):
        x, y = MARGIN + index % columns * width, top + index // columns * panel_height
        parts += draw_panel(panel, x, y, width, panel_height)
    return "\n".join([*parts, "</svg>", ""])
