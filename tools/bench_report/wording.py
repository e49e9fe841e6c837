"""How numbers are written."""

from __future__ import annotations


def number(value: float) -> str:
    """To about three digits."""
    decimals = 0 if value >= 99.95 else 1 if value >= 9.995 else 2
    return f"{value:,.{decimals}f}"


def count(timers: int) -> str:
    for unit, suffix in ((1_000_000, "M"), (1_000, "k")):
        if timers >= unit and timers % unit == 0:
            return f"{timers // unit}{suffix}"
    return str(timers)


def time_unit(nanoseconds: float) -> tuple[float, str]:
    for size, name in ((1e9, "s"), (1e6, "ms"), (1e3, "µs")):
        if nanoseconds >= size:
            return nanoseconds / size, name
    return nanoseconds, "ns"


def duration(nanoseconds: float) -> str:
    value, unit = time_unit(nanoseconds)
    return f"{number(value)} {unit}"


def amount(value: float, figure: str) -> str:
    """A figure with the unit that its name ends in."""
    if figure.endswith("ns"):
        return duration(value)
    return f"{value / 1024:.0f} KiB" if value >= 1024 else f"{number(value)} B"


def comparison(ours: float, theirs: float, figure: str) -> str:
    better, worse = ("as fast", "their time") if figure == "ns" else ("lower", "theirs")
    if min(ours, theirs) <= 0:
        return "-"
    if ours <= theirs:
        return f"{number(theirs / ours)}x {better}"
    return f"{number(ours / theirs)}x {worse}"


def with_ratio(nanoseconds: float, ratio: float) -> str:
    return f"{duration(nanoseconds)} ({number(ratio)}x)"
