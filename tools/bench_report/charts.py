"""Which charts the page has, and what is in them."""

from __future__ import annotations

import math
from itertools import cycle

from results import BATCHED, MILLION, MUTEX, OURS, Results
from svg import Line, Panel, Pen, chart, decades_of
from wording import count, duration

OUR_PENS = {OURS: Pen("#d1242f", 3), BATCHED: Pen("#d1242f", 2, dashed=True)}
RIVAL_COLOURS = ("#0969da", "#1a7f37", "#bf8700", "#8250df", "#7d4e00", "#1b9aaa", "#1f2328")
NAIVE_COLOURS = ("#57606a", "#a3abb5", "#bf6fa8")
LEFT_OUT = (MUTEX,)  # on one thread it is the wheel and a constant
TICKS_A_POINT = 4
HEADLINE_ROWS = {"life": "life: a game's entities", "hold": "hold: fire, and set again"}
OTHER_ROWS = ("drain", "periods", "set", "cancel", "reset", "churn", "scoped-set", "scope-close")
CHARTED_ROWS = (*HEADLINE_ROWS, *OTHER_ROWS)


def pens(results: Results) -> dict[str, Pen]:
    """A contender has the same pen in every chart."""
    rival = cycle(Pen(colour) for colour in RIVAL_COLOURS)
    naive = cycle(Pen(colour, dashed=True) for colour in NAIVE_COLOURS)
    charted = (cell for cell in results.cells.values() if cell.row in CHARTED_ROWS)
    roles = {cell.contender: cell.role for cell in charted}
    return {
        name: OUR_PENS.get(name) or next(naive if role == "naive" else rival)
        for name, role in roles.items()
        if name not in LEFT_OUT
    }


def cost_chart(results: Results, title: str, rows: dict[str, str], height: int) -> str:
    legend = {name: pen for name, pen in pens(results).items() if name in results.contenders(rows)}
    lines_by_row: dict[str, list[Line]] = {row: [] for row in rows}
    for row, lines in lines_by_row.items():
        for name, pen in legend.items():
            cells = (results.get(row, size, name) for size in results.sizes(row))
            points = [(math.log10(cell.size), cell.figure()) for cell in cells if cell]
            if points:
                lines.append(Line(pen, points))
    shared = decades_of([line for lines in lines_by_row.values() for line in lines])
    side_by_side = len(rows) == 2
    panels = []
    for row, lines in lines_by_row.items():
        marks = {math.log10(size): count(size) for size in results.sizes(row)}
        decades = decades_of(lines) if side_by_side else shared
        panels.append(Panel(rows[row], lines, marks, decades, dotted=True))
    subtitle = "Time for each operation, against entities or timers. Lower is better; log scales."
    columns = 2 if side_by_side else 4
    return chart(title, subtitle, panels, columns=columns, panel_height=height, legend=legend)


def tick_chart(results: Results) -> str:
    size = min(results.sizes("hold"), key=lambda n: abs(n - MILLION))
    lines: dict[str, Line] = {}
    for name, pen in pens(results).items():
        cell = results.get("hold", size, name)
        if cell and (ticks := cell.ticks()):
            starts = range(0, len(ticks), TICKS_A_POINT)
            points = [(float(at), max(ticks[at : at + TICKS_A_POINT])) for at in starts]
            lines[name] = Line(Pen(pen.colour), points)
    decades = decades_of(list(lines.values()))
    end = int(lines[OURS].points[-1][0]) + TICKS_A_POINT
    marks = {float(tick): str(tick) for tick in range(0, end + 1, end // 4)}
    panels = [
        Panel(f"{name}: worst {duration(max(y for _, y in line.points))}", [line], marks, decades)
        for name, line in lines.items()
    ]
    return chart(
        f"Tick time over time, with {count(size)} timers that keep firing",
        f"Each tick's median over the runs; a point is the worst of {TICKS_A_POINT} ticks."
        " Lower and flatter is better; log scale.",
        panels,
        columns=3 if len(panels) <= 9 else 4,
        panel_height=190,
        legend={},
    )


def charts(results: Results) -> dict[str, str]:
    """By file name."""
    return {
        "cost.svg": cost_chart(results, "What a timer costs", HEADLINE_ROWS, 360),
        "calls.svg": cost_chart(results, "The other rows", {row: row for row in OTHER_ROWS}, 270),
        "ticks.svg": tick_chart(results),
    }
