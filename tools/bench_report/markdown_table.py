"""Markdown tables, padded so that they read well in a terminal too."""

from __future__ import annotations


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
