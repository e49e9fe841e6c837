"""Fills the parts of a Markdown page that stand between <!-- bench:NAME --> and <!-- /bench -->."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Callable

import comparisons
import firing
import state
import tables
import variants
from charts import CHARTED_ROWS, charts
from results import OURS, ReportError, Results

CHART_DIRECTORY = "charts"
PART = re.compile(r"<!-- bench:(\S+) -->\n.*?<!-- /bench -->", re.DOTALL)
PARTS: dict[str, Callable[[Results], str]] = {
    "costs": tables.costs,
    "producers": tables.producers,
    "ticks": tables.ticks,
    "memory": tables.memory,
    "losses": tables.losses,
    "kinds": variants.kinds,
    "arrays": variants.arrays,
    "parallel": firing.parallel,
    "budget": firing.budget,
    "state": state.costs,
    "layers": variants.layers,
    "wake-ups": variants.wake_ups,
    "million": comparisons.at_a_million,
    "life": comparisons.life,
    "headline": comparisons.headline,
    "machine": tables.machine,
}
NEEDED_ROWS = {
    *CHARTED_ROWS,
    state.ROW,
    *firing.PARALLEL_ROWS,
    *firing.BUDGET_ROWS,
    *(row for _, row, _, _ in comparisons.AT_A_MILLION),
    *(row for row, _, _ in variants.LAYERS),
    *("life-threads", "kinds", "arrays", "wake-ups", "burst", "memory", "scoped-memory", "empty-memory"),
}


def filled(page: Path, results: Results) -> str:
    def part(match: re.Match[str]) -> str:
        name = match[1]
        if name not in PARTS:
            raise ReportError(f"{page}: no part is called '{name}'")
        body = PARTS[name](results) or "None in this run."
        return f"<!-- bench:{name} -->\n\n{body}\n\n<!-- /bench -->"

    text = page.read_text(encoding="utf-8")
    # An unclosed part would swallow the prose up to the end of the next one.
    if text.count("<!-- bench:") != len(PART.findall(text)):
        raise ReportError(f"{page}: a <!-- bench:NAME --> line lacks its <!-- /bench -->")
    return PART.sub(part, text)


def write(results: Results, pages: list[Path]) -> list[Path]:
    """The charts go beside the first page. Nothing is written unless all of it can be made."""
    measured = {cell.row for cell in results.cells.values() if cell.role == "ours"}
    if missing := sorted(NEEDED_ROWS - measured):
        raise ReportError(f"the page needs a whole run, and this one lacks {', '.join(missing)}")
    if not any(cell.tick_runs for cell in results.cells.values() if cell.contender == OURS):
        raise ReportError("the page needs a whole run, and this one lacks hold at 100k or more")
    files = {page: filled(page, results) for page in pages}
    directory = pages[0].parent / CHART_DIRECTORY
    files.update({directory / name: svg for name, svg in charts(results).items()})
    directory.mkdir(exist_ok=True)
    for path, content in files.items():
        path.write_text(content, encoding="utf-8")
    return list(files)
