"""Fills the parts of a Markdown page that stand between <!-- bench:NAME --> and <!-- /bench -->."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Callable

import tables
from charts import charts
from results import OURS, ReportError, Results
from targets import TARGETS

CHART_DIRECTORY = "charts"
PART = re.compile(r"<!-- bench:(\S+) -->\n.*?<!-- /bench -->", re.DOTALL)
PARTS: dict[str, Callable[[Results], str]] = {
    "machine": tables.machine,
    "ratios": tables.ratios,
    "headline": tables.headline,
    "costs": tables.costs,
    "ticks": tables.ticks,
    "producers": tables.producers,
    "memory": tables.memory,
    "losses": tables.losses,
}
NEEDED_ROWS = {target.row for target in TARGETS} | {"periods", "churn", "scope-close", "burst"}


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
    measured = {cell.row for cell in results.cells.values() if cell.contender == OURS}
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
