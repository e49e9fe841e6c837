"""The short tables that set tickwheel against other libraries."""

from __future__ import annotations

from markdown_table import table
from results import BATCHED, MILLION, MUTEX, OURS, Cell, Results
from tables import versus
from wording import count, duration, with_ratio

# A title, the row, the contender (None: the fastest other wheel or heap) and the figure.
AT_A_MILLION: tuple[tuple[str, str, str | None, str], ...] = (
    ("hold", "hold", None, "ns"),
    ("hold, against the countdown array", "hold", "countdown", "ns"),
    ("hold, against the SIMD array", "hold", "simd-array", "ns"),
    ("drain", "drain", None, "ns"),
    ("set", "set", None, "ns"),
    ("reset", "reset", None, "ns"),
    ("cancel", "cancel", None, "ns"),
    ("an empty tick", "empty-tick", None, "ns"),
    ("one producer, plain", "plain-1", MUTEX, "ns"),
    ("one producer, batched", "batched-1", MUTEX, "ns"),
    ("a producer's p99.9, flat out", "plain-1", MUTEX, "p99.9_ns"),
    ("a producer's p99.9, paced", "paced-1", MUTEX, "p99.9_ns"),
)


def time_of(cell: Cell | None) -> str:
    return duration(cell.figure()) if cell else ""


def against(ours: Cell | None, other: Cell | None, figure: str = "ns") -> str:
    """Our figure, and how many times as fast as the other's whole time that is."""
    if ours is None:
        return ""
    value = ours.figure(figure)
    return with_ratio(value, other.figure() / value) if other else duration(value)


def headline(results: Results) -> str:
    """For the README: life beside hold, at each size."""
    rows = []
    for size in results.sizes("life"):
        wheel, batched = results.get("life", size, "wheel"), results.get("life", size, BATCHED)
        rival = results.best_rival("hold", size)
        rows.append(
            [
                count(size),
                time_of(wheel),
                against(results.get("life", size), wheel),
                against(batched, wheel),
                against(batched, wheel, "serial_ns"),
                f"{time_of(rival)} ({rival.contender})" if rival else "",
                against(results.get("hold", size), rival),
            ]
        )
    life_columns = ["`life`: classic wheel", OURS, "in batches", "their ticks alone"]
    return table(["entities or timers", *life_columns, "`hold`: best other", OURS], rows, 0)


def life(results: Results) -> str:
    """Every contender, with how many times as fast as the classic wheel on one thread it is."""
    sizes = results.sizes("life")
    lines: dict[str, dict[int, str]] = {}
    for cell in results.of_row("life") + results.of_row("life-threads"):
        wheel = results.get("life", cell.size, "wheel")
        title = cell.contender + (", on every core" if cell.row == "life-threads" else "")
        lines.setdefault(title, {})[cell.size] = against(cell, wheel)
        if cell.has("serial_ns"):
            serial = lines.setdefault(f"{title}: ticks alone", {})
            serial[cell.size] = against(cell, wheel, "serial_ns")
    rows = [[title, *(line.get(size, "") for size in sizes)] for title, line in lines.items()]
    return table(["entities", *map(count, sizes)], rows if sizes else [])


def at_a_million(results: Results) -> str:
    rows = []
    for title, row, name, figure in AT_A_MILLION:
        ours = results.get(row, MILLION)
        other = results.get(row, MILLION, name) if name else results.best_rival(row, MILLION)
        if ours and other:
            rows.append([title, *versus(ours, other, figure)])
    return table(["1M timers", OURS, "against", "ratio"], rows, 4)
