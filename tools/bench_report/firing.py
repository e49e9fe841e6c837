"""The tables of parallel groups and budgets."""

from __future__ import annotations

from markdown_table import table
from results import Results
from wording import count, duration, number, with_ratio

EMPTY = "parallel-empty"
PARALLEL_ROWS = {
    "parallel": "1 µs",
    "parallel-reset": "1 µs and a reset",
    EMPTY: "empty",
}
BUDGET_ROWS = {"budget": "in set order", "budget-shuffled": "shuffled"}
ESTIMATED_CORES = (8, 32)


def parallel(results: Results) -> str:
    """The estimate keeps the owner's time, and divides the rest of the threads' among the cores."""
    rows = []
    for row, work in PARALLEL_ROWS.items():
        for size in results.sizes(row):
            serial, shared = (results.get(row, size, name) for name in ("serial", "parallel"))
            if not serial or not shared:
                continue
            empty = results.get(EMPTY, size, "serial")
            owner, threads = shared.figure("owner_ns"), shared.figure("threads")
            divisible = (shared.figure() - owner) * threads
            rows.append(
                [
                    f"{work}, {count(size)}",
                    duration(serial.figure()),
                    f"{with_ratio(shared.figure(), serial.figure() / shared.figure())} on {threads:.0f}",
                    with_ratio(owner, owner / empty.figure()) if empty else duration(owner),
                    f"{100 * owner / (owner + divisible):.1f}%",
                    *(
                        f"{number(serial.figure() / (owner + divisible / cores))}x"
                        for cores in ESTIMATED_CORES
                    ),
                ]
            )
    header = ["each call", "serial", "parallel, threads", "on the owner", "serial share"]
    return table(header + [f"estimate for {cores}" for cores in ESTIMATED_CORES], rows)


def budget(results: Results) -> str:
    rows = []
    for row, order in BUDGET_ROWS.items():
        for size in results.sizes(row):
            uncut, cut = (results.get(row, size, name) for name in ("uncut", "in-parts"))
            if uncut and cut:
                rows.append(
                    [
                        f"{count(size)}, {order}",
                        duration(uncut.figure()),
                        with_ratio(cut.figure(), cut.figure() / uncut.figure()),
                        duration(cut.figure("first_part_ns")),
                        duration(cut.figure("later_part_ns")),
                    ]
                )
    return table(["timers due", "uncut", "in parts of 1,000", "first part", "longest other"], rows)
