"""The tables, as Markdown that is padded so that it reads well in a terminal too."""

from __future__ import annotations

from statistics import fmean

from results import MILLION, OURS, Cell, Results
from targets import Reading, readings
from wording import amount, comparison, count, duration, number

PERCENTILES = ("p50_ns", "p99_ns", "p99.9_ns", "p99.99_ns", "worst_ns")


def table(header: list[str], rows: list[list[str]], words: int = 1) -> str:
    """The first `words` columns are aligned left. No rows give no table."""
    if not rows:
        return ""
    widths = [max(3, *map(len, column)) for column in zip(header, *rows)]
    rule = ["-" * (width - 1) + ("-" if i < words else ":") for i, width in enumerate(widths)]

    def line(cells: list[str]) -> str:
        padded = (
            cell.ljust(width) if i < words else cell.rjust(width)
            for i, (cell, width) in enumerate(zip(cells, widths))
        )
        return "| " + " | ".join(padded) + " |"

    return "\n".join(map(line, [header, rule, *rows]))


def verdict(reading: Reading, limit: float | None, miss: str) -> str:
    if limit is None:
        return ""
    unit = reading.target.scale.value
    outcome = "holds" if reading.meets(limit) else miss
    return f"{limit:g}{'x' if unit[0] == 'x' else unit}: {outcome}"


def ratios(results: Results) -> str:
    rows = [
        [
            reading.target.title,
            reading.ours,
            reading.theirs,
            reading.ratio() if reading.theirs else "",
            verdict(reading, reading.target.must, "MISSED"),
            verdict(reading, reading.target.aim, "not met"),
        ]
        for reading in readings(results)
    ]
    return table(["at 1M timers, unless it says", OURS, "against", "ratio", "must", "aim"], rows, 6)


def headline(results: Results) -> str:
    """For the README: the main gains, and the price that is paid for them."""
    rows = []
    for row, size, title, against in (
        ("hold", MILLION, "fire and set again, 1M timers", None),
        ("hold", MILLION, "the same, against a countdown array", "countdown"),
        ("drain", MILLION, "fire 1M timers", None),
        ("batched-1", MILLION, "set in batches on another thread, and fire", "mutex-wheel"),
        ("set", MILLION, "set, 1M timers", None),
        ("cancel", MILLION, "cancel, 1M timers", None),
        ("hold", 1000, "fire and set again, 1k timers", None),
    ):
        ours = results.get(row, size)
        other = results.get(row, size, against) if against else results.best_rival(row, size)
        if ours and other:
            rows.append([title, *versus(ours, other)])
    return table(["time for each timer", OURS, "fastest other", "ratio"], rows, 4)


def versus(ours: Cell, other: Cell) -> list[str]:
    return [
        amount(ours.figure(), ours.result),
        f"{amount(other.figure(), ours.result)} ({other.contender})",
        comparison(ours.figure(), other.figure(), ours.result),
    ]


def is_threaded(results: Results, row: str, size: int) -> bool:
    return results.entrants(row, size)[0].has(PERCENTILES[0])


def costs(results: Results) -> str:
    """Every contender on every row of one thread. The best of a line is bold."""
    names = results.contenders()
    rows = []
    for row, size in results.contests():
        entrants = results.entrants(row, size)
        if is_threaded(results, row, size) or entrants[0].result != "ns":
            continue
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
    rows = [[title, *(line.get(size, "") for size in sizes)] for title, line in lines.items()]
    return table(["resident bytes", *(f"{count(size)} timers" for size in sizes)], rows)


def losses(results: Results) -> str:
    """Each row on which another wheel or heap does better, at its worst size."""
    lost: dict[str, list[tuple[Cell, Cell]]] = {}
    for row, size in results.contests():
        ours, rival = results.get(row, size), results.best_rival(row, size)
        if ours and rival and 0 < rival.figure() < ours.figure():
            lost.setdefault(row, []).append((ours, rival))
    rows = []
    for row, pairs in lost.items():
        ours, rival = max(pairs, key=lambda pair: pair[0].figure() / pair[1].figure())
        sizes = ", ".join(count(cell.size) for cell, _ in pairs)
        rows.append([row, sizes, count(ours.size), *versus(ours, rival)])
    return table(["row", "behind at", "furthest at", OURS, "best other", "ratio"], rows, 6)


def summary(results: Results) -> str:
    """For tuning: tickwheel against the best rival, with how far its runs lie apart."""
    rows = []
    for row, size in results.contests():
        ours, rival = results.get(row, size), results.best_rival(row, size)
        if ours and rival:
            spread = f"{ours.spread():.0%}" if len(ours.runs) > 1 else ""
            rows.append([row, count(size), *versus(ours, rival), spread])
    return table(["row", "timers", OURS, "best other wheel or heap", "ratio", "our spread"], rows)


def machine(results: Results) -> str:
    context = results.context
    return (
        f"{context['processor']}, {results.cores} cores, {results.cache_bytes >> 20} MiB of"
        f" last-level cache.\ntickwheel {context['tickwheel']}, built with {context['build']}."
    )
