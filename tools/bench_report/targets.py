"""What tickwheel must reach and what it aims for, and whether a run did."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum
from statistics import fmean

from results import MILLION, Results
from wording import amount, duration, number


class Scale(Enum):
    """How a target is stated. The value is its unit."""

    SPEEDUP = "x as fast"
    LOWER = "x lower"
    THEIR_TIME = "x their time"
    OUR_MEAN = "x our mean"
    AT_MILLION = "x that at 1M"
    BYTES = " B"
    KIB = " KiB"


@dataclass(frozen=True)
class Target:
    title: str
    row: str
    scale: Scale
    must: float | None
    aim: float | None = None
    size: int = MILLION
    against: str | None = None  # None: the fastest other wheel or heap
    figure: str | None = None  # None: the row's result


@dataclass(frozen=True)
class Reading:
    target: Target
    value: float
    ours: str
    theirs: str

    def ratio(self) -> str:
        if self.target.scale is Scale.LOWER and self.value < 1:
            return number(1 / self.value) + "x higher"
        return number(self.value) + self.target.scale.value

    def meets(self, limit: float) -> bool:
        if self.target.scale in (Scale.SPEEDUP, Scale.LOWER):
            return self.value >= limit
        return self.value <= limit


MUTEX = "mutex-wheel"
TAIL = "p99.9_ns"

TARGETS = (
    Target("hold", "hold", Scale.SPEEDUP, 7, 15),
    Target("drain", "drain", Scale.SPEEDUP, 4, 10),
    Target("hold, against the countdown array", "hold", Scale.SPEEDUP, 30, 60, against="countdown"),
    Target("hold, against the SIMD array", "hold", Scale.SPEEDUP, None, against="simd-array"),
    Target("worst hold tick", "hold", Scale.OUR_MEAN, 3, 1.5),
    Target("reset", "reset", Scale.THEIR_TIME, 1.5, 1),
    Target("set", "set", Scale.THEIR_TIME, 3, 1),
    Target("cancel", "cancel", Scale.THEIR_TIME, 3, 1),
    Target("hold at 1k timers", "hold", Scale.THEIR_TIME, 1.5, 1, size=1000),
    Target("empty tick, no timers", "empty-tick", Scale.THEIR_TIME, 1.5, 1, size=0),
    Target("empty tick, 1M waiting", "empty-tick", Scale.THEIR_TIME, 1.5, 1),
    Target("one producer, plain", "plain-1", Scale.SPEEDUP, 2, 4, against=MUTEX),
    Target("one producer, batched", "batched-1", Scale.SPEEDUP, 6, 10, against=MUTEX),
    Target("producer's p99.9, flat out", "plain-1", Scale.LOWER, 10, against=MUTEX, figure=TAIL),
    Target("producer's p99.9, paced", "paced-1", Scale.LOWER, 10, against=MUTEX, figure=TAIL),
    Target("hold at 10M timers", "hold", Scale.AT_MILLION, 2, 1.3, size=10 * MILLION),
    Target("bytes a timer", "memory", Scale.BYTES, 48, 44),
    Target("bytes with a scope and a count", "scoped-memory", Scale.BYTES, 72, 64),
    Target("an empty default wheel", "empty-memory", Scale.KIB, 64, size=0),
)


def read(target: Target, results: Results) -> Reading | None:
    """None if the run left out something that the target needs."""
    cell = results.get(target.row, target.size)
    if cell is None:
        return None
    figure = target.figure or cell.result
    ours = cell.figure(figure)
    if target.scale in (Scale.BYTES, Scale.KIB):
        value = ours / 1024 if target.scale is Scale.KIB else ours
        return Reading(target, value, amount(ours, figure), "")
    if target.scale is Scale.OUR_MEAN:
        worst, mean = max(cell.ticks()), fmean(cell.ticks())
        return Reading(target, worst / mean, duration(worst), f"{duration(mean)} (our mean)")

    if target.scale is Scale.AT_MILLION:
        other = results.get(target.row, MILLION)
    elif target.against is not None:
        other = results.get(target.row, target.size, target.against)
    else:
        other = results.best_rival(target.row, target.size)
    if other is None:
        return None
    theirs = other.figure(figure)
    value = theirs / ours if target.scale in (Scale.SPEEDUP, Scale.LOWER) else ours / theirs
    name = "at 1M" if target.scale is Scale.AT_MILLION else other.contender
    return Reading(target, value, duration(ours), f"{duration(theirs)} ({name})")


def readings(results: Results) -> list[Reading]:
    return [reading for target in TARGETS if (reading := read(target, results)) is not None]
