"""The tables that set one way to use tickwheel against another."""

from __future__ import annotations

from markdown_table import table
from results import Cell, Results
from wording import count, duration, number, with_ratio

OPERATIONS = ("set", "reset", "call")
PLAIN = "plain"
NAMES = {
    PLAIN: "a plain timer",
    "loop-steps": "a loop timer on steps",
    "loop-seconds": "a loop timer in seconds",
    "action": "an action",
    "paired": "actions, two to a parallel",
    "polled-array": "a polled array",
    "polled-list": "a polled action list",
}
# The row, what its figure is for, and each variant with the one that it is compared with.
LAYERS: tuple[tuple[str, str, dict[str, str | None]], ...] = (
    (
        "repeat",
        "a call",
        {
            PLAIN: None,
            **dict.fromkeys(("loop-steps", "loop-seconds", "action", "polled-list"), PLAIN),
        },
    ),
    (
        "ease",
        "a value, each tick",
        {"polled-array": None, "polled-list": None, "action": "polled-array", "paired": "action"},
    ),
    ("long-waits", "a tick", {"polled-list": None, "action": "polled-list"}),
    ("waiting", "a tick", {"polled-list": None, "action": "polled-list"}),
    ("empty-frame", "a frame", {"loop-steps": None}),
)


def kinds(results: Results) -> str:
    rows = []
    for cell in results.of_row("kinds"):
        plain = results.get("kinds", cell.size, PLAIN)
        line = [cell.contender, count(cell.size)]
        for name in (f"{operation}_ns" for operation in OPERATIONS):
            value = cell.figure(name)
            if plain and plain is not cell:
                line.append(with_ratio(value, value / plain.figure(name)))
            else:
                line.append(duration(value))
        rows.append(line)
    return table(["kind", "timers", *OPERATIONS], rows)


def arrays(results: Results) -> str:
    rows = []
    for size in results.sizes("arrays"):
        single, many = (results.get("arrays", size, name) for name in ("scoped", "in-arrays"))
        for operation in ("set", "reset", "cancel") if single and many else ():
            assert single and many
            one, each = (cell.figure(f"{operation}_ns") for cell in (single, many))
            times_as_fast = f"{number(one / each)}x as fast"
            rows.append([f"{operation}, {count(size)}", duration(one), duration(each), times_as_fast])
    return table(["call", "one by one", "in arrays", "ratio"], rows)


def times(cell: Cell, base: Cell | None) -> str:
    if base is None:
        return ""
    ratio = cell.figure() / base.figure()
    return f"{number(ratio) if ratio >= 0.01 else 'under 0.01'}x {NAMES[base.contender]}"


def layers(results: Results) -> str:
    rows = []
    for row, unit, bases in LAYERS:
        for size in results.sizes(row):
            for name, base in bases.items():
                if cell := results.get(row, size, name):
                    rows.append(
                        [
                            f"{row}, {count(size)}" if size else row,
                            NAMES[name] if size else "the loop",
                            f"{duration(cell.figure())} {unit}",
                            times(cell, results.get(row, size, base) if base else None),
                            duration(cell.figure("start_ns")) if size else "",
                        ]
                    )
    return table(["row", "run by", "time", "as a multiple", "to start one"], rows, 4)


def wake_ups(results: Results) -> str:
    rows = [
        [
            f"the {cell.contender.split('-')[1]}",
            f"{cell.size:,}",
            f"{cell.figure('packets'):,.0f}",
            f"{cell.figure():,.0f}",
            number(100 * cell.figure() / cell.figure("packets")),
        ]
        for cell in results.of_row("wake-ups")
    ]
    return table(["packets taken by", "connections", "packets", "wake-ups", "in 100 packets"], rows)
