"""The table of snapshots, hashes and saves."""

from __future__ import annotations

from markdown_table import table
from results import Cell, Results
from wording import count, duration, number, with_ratio

ROW = "state"
COPIES = ("take", "restore")
WALKS = ("hash", "save", "load")


def against(cell: Cell, operation: str, yardstick: float | None) -> str:
    value = cell.figure(f"{operation}_ns")
    return with_ratio(value, value / yardstick) if yardstick else duration(value)


def costs(results: Results) -> str:
    """Copies are set against a memcpy, and walks against a call of `hold` if that ran too."""
    rows = []
    for cell in results.of_row(ROW):
        hold = results.get("hold", cell.size)
        rows.append(
            [
                count(cell.size),
                *(against(cell, name, cell.figure("memcpy_ns")) for name in COPIES),
                *(against(cell, name, hold.figure() if hold else None) for name in WALKS),
                number(cell.figure("save_bytes")),
            ]
        )
    return table(["timers", *COPIES, *WALKS, "bytes saved"], rows)
