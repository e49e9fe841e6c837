"""Reads the JSON that tickwheel-bench writes through Google Benchmark."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import Any, Container

OURS = "tickwheel"
BATCHED = "batched"
MUTEX = "mutex-wheel"
MILLION = 1_000_000


class ReportError(Exception):
    """A fault in the input, for the user to read."""


@dataclass
class Cell:
    """Every run of one row, by one contender, at one size."""

    row: str
    contender: str
    size: int
    role: str
    result: str  # the name of the row's main figure
    runs: list[dict[str, float]] = field(default_factory=list)
    tick_runs: list[list[int]] = field(default_factory=list)

    def figure(self, name: str | None = None) -> float:
        return median(run[name or self.result] for run in self.runs)

    def has(self, name: str) -> bool:
        return name in self.runs[0]

    def spread(self) -> float:
        """The range of the runs, as a share of their median."""
        values = [run[self.result] for run in self.runs]
        return (max(values) - min(values)) / self.figure() if self.figure() else 0.0

    def ticks(self) -> list[float]:
        """Each tick's median over the runs, in nanoseconds."""
        return [median(tick) for tick in zip(*self.tick_runs)]


@dataclass
class Results:
    context: dict[str, str]
    cores: int
    cache_bytes: int
    cells: dict[tuple[str, int, str], Cell] = field(default_factory=dict)

    def get(self, row: str, size: int, contender: str = OURS) -> Cell | None:
        return self.cells.get((row, size, contender))

    def contests(self) -> list[tuple[str, int]]:
        """Each row and size, in the order in which they ran."""
        return list(dict.fromkeys((row, size) for row, size, _ in self.cells))

    def sizes(self, row: str) -> list[int]:
        return sorted(size for name, size in self.contests() if name == row)

    def contenders(self, rows: Container[str]) -> list[str]:
        return list(dict.fromkeys(name for row, _, name in self.cells if row in rows))

    def of_row(self, row: str) -> list[Cell]:
        return [cell for cell in self.cells.values() if cell.row == row]

    def entrants(self, row: str, size: int) -> list[Cell]:
        return [cell for cell in self.cells.values() if (cell.row, cell.size) == (row, size)]

    def best_rival(self, row: str, size: int) -> Cell | None:
        rivals = [cell for cell in self.entrants(row, size) if cell.role == "rival"]
        return min(rivals, key=Cell.figure) if rivals else None

    def duels(self) -> list[tuple[Cell, Cell]]:
        """Each of our cells that has a rival, with the best one."""
        return [
            (cell, rival)
            for cell in self.cells.values()
            if cell.role == "ours" and (rival := self.best_rival(cell.row, cell.size))
        ]


def parse(document: dict[str, Any]) -> Results:
    context = document["context"]
    results = Results(
        context={key: value.strip() for key, value in context.items() if isinstance(value, str)},
        cores=context["num_cpus"],
        cache_bytes=max((cache["size"] for cache in context["caches"]), default=0),
    )
    checksums: dict[tuple[str, int], str] = {}
    for run in document["benchmarks"]:
        row, contender, size_text = run["name"].split("/")[:3]
        size = int(size_text)
        if run.get("error_occurred"):
            raise ReportError(f"{row}, {size} timers: {contender} {run['error_message']}")
        label = dict(item.split("=") for item in run["label"].split())
        if checksums.setdefault((row, size), label["checksum"]) != label["checksum"]:
            raise ReportError(f"{row}, {size} timers: {contender} has another checksum")
        cell = results.cells.setdefault(
            (row, size, contender), Cell(row, contender, size, label["role"], label["result"])
        )
        cell.runs.append({k: v for k, v in run.items() if isinstance(v, (int, float))})
        if "tick_ns" in label:
            cell.tick_runs.append([int(tick) for tick in label["tick_ns"].split(",")])
    return results


def load(path: Path) -> Results:
    try:
        return parse(json.loads(path.read_text(encoding="utf-8")))
    except OSError as error:
        raise ReportError(f"{path}: {error.strerror}; `make bench` writes it") from error
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise ReportError(f"{path}: not the JSON of a finished tickwheel-bench run") from error
