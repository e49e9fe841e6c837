"""The tables of the rows that every library runs."""

from __future__ import annotations

from statistics import fmean

from markdown_table import table
from results import MILLION, OURS, Cell, Results
from wording import amount, comparison, count, duration, number

PERCENTILES = ("p50_ns", "p99_ns", "p99.9_ns", "p99.99_ns", "worst_ns")


def versus(ours: Cell, other: Cell, figure: str | None = None) -> list[str]:
    name = figure or ours.result
    return [
        amount(ours.figure(name), name),
        f"{amount(other.figure(name), name)} ({other.contender})",
        comparison(ours.figure(name), other.figure(name), name),
    ]


def title_of(ours: Cell) -> str:
    return ours.row if ours.contender == OURS else f"{ours.row}, {ours.contender}"


def costs(results: Results) -> str:
    """Every contender on every row of one thread. The best of a line is bold."""
    contests = [
        (cell.row, cell.size)
        for cell in results.cells.values()
        if cell.contender == OURS and cell.result == "ns" and cell.row != "life"
        if not cell.has(PERCENTILES[0])
    ]
    names = results.contenders({row for row, _ in contests})
    rows = []
    for row, size in contests:
        entrants = results.entrants(row, size)
        best = min(entrants, key=Cell.figure)
        texts = {cell.contender: number(cell.figure()) for cell in entrants}
        texts[best.contender] = f"**{texts[best.contender]}**"
        rows.append([row, count(size), *(texts.get(name, "") for name in names)])
    return table(["ns", "timers", *names], rows)


def ticks(results: Results) -> str:
    rows = []
    for cell in results.entrants("hold", MILLION):
        series = cell.ticks()
        mean, worst = fmean(series), max(series)
        burst = results.get("burst", MILLION, cell.contender)
        due_tick = duration(burst.figure("due_tick_ns")) if burst else ""
        rows.append(
            [cell.contender, duration(mean), duration(worst), f"{number(worst / mean)}x", due_tick]
        )
    header = ["1M timers", "mean hold tick", "worst hold tick", "worst / mean", "burst's due tick"]
    return table(header, rows)


def producers(results: Results) -> str:
    figures = ("ns", "producer_ns", *PERCENTILES)
    rows = [
        [cell.row, cell.contender, count(cell.size)]
        + [duration(cell.figure(name)) if cell.has(name) else "" for name in figures]
        for cell in results.cells.values()
        if cell.has(PERCENTILES[0])
    ]
    header = ["row", "contender", "timers", "end to end", "on the producer"]
    return table(header + [name[: -len("_ns")] for name in PERCENTILES], rows, 2)


def memory(results: Results) -> str:
    cells = [cell for cell in results.cells.values() if cell.result == "bytes" and cell.size != 0]
    sizes = sorted({cell.size for cell in cells})
    lines: dict[str, dict[int, str]] = {}
    for cell in cells:
        scoped = cell.has("scope_bytes")
        title = cell.contender + (", with a scope and a count" if scoped else "")
        lines.setdefault(title, {})[cell.size] = number(cell.figure())
        if scoped:
            scope = lines.setdefault(f"{cell.contender}, each scope", {})
            scope[cell.size] = number(cell.figure("scope_bytes"))
    if empty := results.get("empty-memory", 0):
        lines[f"{OURS}, an empty default wheel in all"] = {0: f"{empty.figure():,.0f}"}
        sizes.insert(0, 0)
    rows = [[title, *(line.get(size, "") for size in sizes)] for title, line in lines.items()]
    return table(["resident bytes", *(f"{count(size)} timers" for size in sizes)], rows)


def losses(results: Results) -> str:
    """Each row on which another wheel or heap does better, at its worst size."""
    lost: dict[str, list[tuple[Cell, Cell]]] = {}
    for ours, rival in results.duels():
        if 0 < rival.figure() < ours.figure():
            lost.setdefault(title_of(ours), []).append((ours, rival))
    rows = []
    for row, pairs in lost.items():
        ours, rival = max(pairs, key=lambda pair: pair[0].figure() / pair[1].figure())
        sizes = ", ".join(count(cell.size) for cell, _ in pairs)
        rows.append([row, sizes, count(ours.size), *versus(ours, rival)])
    return table(["row", "behind at", "furthest at", OURS, "best other", "ratio"], rows, 6)


def summary(results: Results) -> str:
    """For tuning: tickwheel against the best rival, with how far its runs lie apart."""
    rows = []
    for ours, rival in results.duels():
        spread = f"{ours.spread():.0%}" if len(ours.runs) > 1 else ""
        rows.append([title_of(ours), count(ours.size), *versus(ours, rival), spread])
    return table(["row", "timers", OURS, "best other wheel or heap", "ratio", "our spread"], rows)


def machine(results: Results) -> str:
    context = results.context
    return (
        f"{context['processor']}, {results.cores} cores, {results.cache_bytes >> 20} MiB of"
        f" last-level cache.\ntickwheel {context['tickwheel']}, built with {context['build']}."
    )
