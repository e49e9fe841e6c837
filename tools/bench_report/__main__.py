"""Turns the JSON of tickwheel-bench into tables and charts."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

import page
import tables
from results import ReportError, Results, load


def show(results: Results) -> None:
    parts = [tables.summary, *page.PARTS.values()]
    for text in filter(None, (part(results) for part in parts)):
        print(f"\n{text}")


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench_report", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("show", help="print the tables").add_argument("json", type=Path)
    writer = commands.add_parser("page", help="fill the pages' marked parts and draw the charts")
    writer.add_argument("json", type=Path)
    writer.add_argument("pages", type=Path, nargs="+")
    arguments = parser.parse_args()
    try:
        results = load(arguments.json)
        if arguments.command == "show":
            show(results)
        else:
            for path in page.write(results, arguments.pages):
                print(f"wrote {path}")
    except (ReportError, OSError) as error:
        print(f"bench_report: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
