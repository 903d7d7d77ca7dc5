"""Measures compile time, memory and kernel quality beside real XLA:GPU.

    benchmarks/compile_time/run --corpus=DIR --plot=docs/compile-time.svg > rows.jsonl

A line of JSON for each measurement goes to standard output, and a table of the goals to standard
error. Exits with 2 if a goal is missed. docs/benchmarks.md has the method.
"""

from __future__ import annotations

import argparse
import os
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from benchmarks import harness
from benchmarks.compile_time import plot
from benchmarks.compile_time.experiments import EXPERIMENTS, Bench
from benchmarks.compile_time.goals import GOALS, Goal
from benchmarks.compile_time.sides import Xla, json_lines
from benchmarks.harness import Figures


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="benchmarks/compile_time/run",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("experiments", nargs="*", help=f"of {', '.join(EXPERIMENTS)} (default: all)")
    add("--corpus", type=Path, help="has fusions/ and modules/ (default: $HLOKIT_CORPUS)")
    add("--second_rival", metavar="RELEASE", help="also time this release of jaxlib, from PyPI")
    add("--plot", type=Path, help="write the plot of `curves` here, as SVG")
    add("--keep_xla", type=Path, metavar="DIR", help="reuse XLA's figures; for tuning only")
    add("--rows", type=Path, help="measure nothing, and judge the output of an earlier run")
    parser.set_defaults(corpus=os.environ.get("HLOKIT_CORPUS"))
    args = parser.parse_args()
    if unknown := set(args.experiments) - set(EXPERIMENTS):
        parser.error(f"there is no experiment {min(unknown)}")
    if not args.rows and not (args.corpus and (args.corpus / "fusions").is_dir()):
        parser.error("--corpus or HLOKIT_CORPUS must name a folder with fusions/ and modules/")
    return args


def measure(args: argparse.Namespace) -> list[Figures]:
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        second = Xla(args.second_rival, args.keep_xla) if args.second_rival else None
        bench = Bench(args.corpus, Path(scratch), Xla(None, args.keep_xla), second)
        for name in args.experiments or EXPERIMENTS:
            print(f"measuring {name}", file=sys.stderr)
            for row in EXPERIMENTS[name](bench):
                rows.append({"experiment": name} | row)
                harness.emit(rows[-1])
    return rows


def rows_of(experiment: str, rows: Sequence[Figures]) -> list[Figures]:
    return [row for row in rows if row["experiment"] == experiment]


def table_line(experiment: str, goal: Goal) -> str:
    bounds = {"at least": goal.at_least, "at most": goal.at_most}
    bound = "".join(f"{words} {number:g}" for words, number in bounds.items() if number is not None)
    figure = f"{float(f'{goal.figure:.3g}'):g}{'' if goal.is_met else ' MISSED'}"
    return f"| {experiment} | {goal.what} | {figure} | {bound} | {', '.join(goal.files)} |"


def main() -> int:
    args = parse_arguments()
    rows = json_lines(args.rows.read_text()) if args.rows else measure(args)
    if args.plot and (curves := rows_of("curves", rows)):
        args.plot.write_text(plot.draw(curves))
    goals = [
        (experiment, goal)
        for experiment, judge in GOALS.items()
        if (own := rows_of(experiment, rows))
        for goal in judge(own)
    ]
    lines = ["| Experiment | What | Figure | Goal | Files |", "|---|---|--:|---|---|"]
    print(*lines, *(table_line(*entry) for entry in goals), sep="\n", file=sys.stderr)
    return 0 if all(goal.is_met for _, goal in goals) else 2


if __name__ == "__main__":
    sys.exit(main())
