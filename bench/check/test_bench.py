"""Tests of the benchmark and its report. usage: test_bench.py PROGRAM LATE_CONTENDER"""

from __future__ import annotations

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parents[2]
PROGRAM, LATE = sys.argv[1:3]
REPORT = [sys.executable, "-B", str(ROOT / "tools/bench_report")]
PAGES = ("docs/performance.md", "docs/benchmark-tables.md", "README.md")
MILLION = 1_000_000


def run(*command: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=300, check=False)


def made_up(
    row: str, contender: str, ns: float, size: int = MILLION, ticks: str = ""
) -> dict[str, str | float]:
    role = {"wheel": "rival", "heap": "rival", "countdown": "naive"}.get(contender, "ours")
    label = f"role={role} result=ns checksum=1" + (f" tick_ns={ticks}" if ticks else "")
    return {"name": f"{row}/{contender}/{size}", "label": label, "ns": ns}


class Case(unittest.TestCase):
    def setUp(self) -> None:
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.directory = Path(directory.name)
        self.json = self.directory / "bench.json"
        self.page = self.directory / "page.md"


class Benchmark(Case):
    def test_a_tiny_run_agrees_and_fills_the_page(self) -> None:
        tiny = run(PROGRAM, "--tiny", "--quiet", "--json", self.json)
        self.assertEqual(tiny.returncode, 0, tiny.stderr)
        print(tiny.stdout, end="")
        pages = (self.page, self.directory / "tables.md", self.directory / "readme.md")
        for page, source in zip(pages, PAGES):
            page.write_bytes((ROOT / source).read_bytes())
        written = run(*REPORT, "page", self.json, *pages)
        self.assertEqual(written.returncode, 0, written.stderr)
        first = "".join(page.read_text(encoding="utf-8") for page in pages)
        for line in (
            r"\| hold +\| +500 \|",
            r"\| +500 \|( +[^|]+\d[^|]+\|){6}\n",
            r"\| batched, on every core: ticks alone +\| .*x\) \|",
            r"\| hooked +\| +500 \|( .*x\) \|){3}",
            r"\| ease, 500 +\| actions, two to a parallel .*x an action",
            r"\| 1 µs, 500 +\|.*x\) on \d+ \|.*x\) \|.*% \|",
            r"\| 500, shuffled +\|.*x\) \|",
            r"\| 500 +\|( [^|]*x\) \|){5} +\d\d\.\d \|",
            r"\| the worker +\| +500 \| +9,000 \|",
        ):
            self.assertRegex(first, line)
        charts = list((self.directory / "charts").iterdir())
        self.assertEqual(len(charts), 3)
        for chart in charts:
            self.assertIn(f"(charts/{chart.name})", first)
            self.assertTrue(ElementTree.parse(chart).findall("{*}polyline"))
        run(*REPORT, "page", self.json, *pages)
        self.assertEqual("".join(page.read_text(encoding="utf-8") for page in pages), first)

        unclosed = "<!-- bench:life -->\nprose\n<!-- bench:costs -->\n<!-- /bench -->\n"
        self.page.write_text(unclosed)
        self.assertEqual(run(*REPORT, "page", self.json, self.page).returncode, 1)
        self.assertEqual(self.page.read_text(), unclosed)

    def test_every_row_catches_a_contender_that_is_a_tick_late(self) -> None:
        late = run(PROGRAM, "--tiny", "--sizes", "2k", "--extra", LATE, "--json", self.json,
                   "--contenders", "wheel,late")  # fmt: skip
        self.assertEqual(late.returncode, 1)
        rows = {line.split()[0] for line in late.stdout.splitlines()}
        self.assertGreaterEqual(len(rows), 13)
        self.assertIn("life", rows)
        for row in rows:
            self.assertIn(f": {row}, 2000 timers: late ", late.stderr)
        self.assertNotIn("wheel ", late.stderr)
        self.assertEqual(run(*REPORT, "show", self.json).returncode, 1)

    def test_life_is_one_game_with_several_jobs_on_one_thread_or_more(self) -> None:
        played = run(PROGRAM, "--tiny", "--rows", "life,life-threads", "--sizes", "20k",
                     "--contenders", "tickwheel,batched,wheel,mutex-wheel")  # fmt: skip
        self.assertEqual(played.returncode, 0, played.stderr)
        checksums = [line.split()[3] for line in played.stdout.splitlines()[:-1]]
        self.assertEqual(checksums, checksums[:1] * 5)

    def test_a_bad_option_is_named_in_one_line(self) -> None:
        for option, value in (
            ("--rows", "hol"),
            ("--contenders", "nobody"),
            ("--sizes", "1G"),
            ("--sizes", "-1"),
            ("--sizes", "18446744073709552k"),
            ("--runs", "0"),
            ("--extra", str(self.directory / "missing.so")),
            ("--extra", __file__),
            ("--json", str(self.directory / "missing/bench.json")),
        ):
            with self.subTest(option=option, value=value):
                refused = run(PROGRAM, option, value)
                self.assertEqual(refused.returncode, 2)
                self.assertIn(f"{option} '{value}'", refused.stderr)
                self.assertEqual(refused.stderr.count("\n"), 1)


class Report(Case):
    def show(self, *runs: dict[str, str | float]) -> str:
        names = dict.fromkeys(("processor", "tickwheel", "build"), "")
        context = {"num_cpus": 2, "caches": [], **names}
        self.json.write_text(json.dumps({"context": context, "benchmarks": runs}))
        shown = run(*REPORT, "show", self.json)
        self.assertEqual(shown.returncode, 0, shown.stderr)
        return " ".join(shown.stdout.split())

    def test_the_yardstick_is_the_median_of_the_fastest_wheel_or_heap(self) -> None:
        shown = self.show(
            *(made_up("drain", "tickwheel", ns) for ns in (1, 10, 500)),
            made_up("drain", "wheel", 90),
            made_up("drain", "heap", 50),
            made_up("drain", "countdown", 2),
        )
        self.assertIn("50.0 ns (heap) | 5.00x as fast |", shown)

    def test_a_loss_is_shown(self) -> None:
        shown = self.show(made_up("set", "tickwheel", 16), made_up("set", "wheel", 4))
        self.assertIn("| set | 1M | 1M | 16.0 ns | 4.00 ns (wheel) | 4.00x their time |", shown)

    def test_life_is_set_against_the_classic_wheels_whole_time(self) -> None:
        shown = self.show(
            made_up("life", "tickwheel", 200),
            {**made_up("life", "batched", 50), "serial_ns": 25},
            made_up("life", "wheel", 100),
        )
        self.assertIn("| 1M | 100 ns | 200 ns (0.50x) | 50.0 ns (2.00x) | 25.0 ns (4.00x) |", shown)

    def test_a_kind_of_timer_is_set_against_a_plain_one(self) -> None:
        shown = self.show(
            {**made_up("kinds", "plain", 1), "set_ns": 10, "reset_ns": 20, "call_ns": 40},
            {**made_up("kinds", "scoped", 1), "set_ns": 30, "reset_ns": 30, "call_ns": 30},
        )
        self.assertIn("| 1M | 30.0 ns (3.00x) | 30.0 ns (1.50x) | 30.0 ns (0.75x) |", shown)

    def test_the_estimate_for_more_cores_keeps_the_owners_time(self) -> None:
        shown = self.show(
            made_up("parallel", "serial", 1000),
            {**made_up("parallel", "parallel", 500), "owner_ns": 20, "threads": 2},
            made_up("parallel-empty", "serial", 10),
        )
        self.assertIn("| 500 ns (2.00x) on 2 | 20.0 ns (2.00x) | 2.0% | 7.14x | 20.0x |", shown)

    def test_a_tick_in_parts_is_set_against_an_uncut_one(self) -> None:
        shown = self.show(
            made_up("budget", "uncut", 200),
            {**made_up("budget", "in-parts", 210), "first_part_ns": 50, "later_part_ns": 5},
        )
        self.assertIn("| 200 ns | 210 ns (1.05x) | 50.0 ns | 5.00 ns |", shown)

    def test_copies_are_set_against_memcpy_and_walks_against_hold(self) -> None:
        times = {"memcpy": 2, "take": 3, "restore": 4, "hash": 10, "save": 20, "load": 30}
        figures = {f"{name}_ns": ns for name, ns in times.items()}
        shown = self.show(
            made_up("hold", "tickwheel", 10, 1000),
            {**made_up("state", "scoped", 3, 1000), **figures, "save_bytes": 16},
        )
        self.assertIn("| 1k | 3.00 ns (1.50x) | 4.00 ns (2.00x) | 10.0 ns (1.00x) |", shown)
        self.assertIn("| 20.0 ns (2.00x) | 30.0 ns (3.00x) | 16.0 |", shown)

    def test_the_worst_tick_is_the_worst_median(self) -> None:
        series = ("10,900,10,30", "10,10,10,30", "900,10,10,30")
        shown = self.show(*(made_up("hold", "tickwheel", 1, ticks=ticks) for ticks in series))
        self.assertIn("| tickwheel | 15.0 ns | 30.0 ns | 2.00x |", shown)

    def test_a_part_of_a_run_leaves_the_page_alone(self) -> None:
        self.show(made_up("set", "tickwheel", 16))
        before = "<!-- bench:life -->\nfigures\n<!-- /bench -->\n"
        self.page.write_text(before)
        self.assertIn("needs a whole run", run(*REPORT, "page", self.json, self.page).stderr)
        self.assertEqual(self.page.read_text(), before)

    def test_a_run_that_was_cut_off_is_refused(self) -> None:
        self.json.write_text('{"context": {')
        self.assertIn("not the JSON of a finished", run(*REPORT, "show", self.json).stderr)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
