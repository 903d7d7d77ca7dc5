"""The goals, each a figure from the rows of one experiment and a bound on it."""

from __future__ import annotations

import statistics
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from benchmarks.compile_time.experiments import HUGE_FUSION
from benchmarks.harness import Figures

Rows = Sequence[Figures]

# The folders whose kernels are held to a bound on memory traffic.
STREAMING = ("loop/", "reduce_row/", "reduce_multirow/", "transpose/")
MAX_SECTORS = 1.1
# Code with at most this share of the other's loads and stores, in bytes, is less unrolled.
LESS_UNROLLED = 2 / 3


class Goal(NamedTuple):
    what: str
    figure: float
    at_least: float | None = None
    at_most: float | None = None
    # The files that decide it.
    files: Sequence[str] = ()

    @property
    def is_met(self) -> bool:
        return (self.at_least is None or self.figure >= self.at_least) and (
            self.at_most is None or self.figure <= self.at_most
        )


def compared(rows: Rows, side: str = "xla") -> Rows:
    """Without the files that the rival cannot compile."""
    return [row for row in rows if "cpu_s" in row.get(side, {})]


def times_faster(row: Figures, side: str = "xla") -> float:
    return float(row[side]["cpu_s"] / row["ours"]["cpu_s"])


def share(row: Figures, figure: str) -> float:
    return float(row["ours"][figure] / row["xla"][figure])


def mean(rows: Rows, ratio: Callable[[Figures], float]) -> float:
    return statistics.geometric_mean(map(ratio, rows))


def least(what: str, rows: Rows, ratio: Callable[[Figures], float], bound: float) -> Goal:
    row = min(rows, key=ratio)
    return Goal(what, ratio(row), at_least=bound, files=[row["name"]])


def most(what: str, rows: Rows, ratio: Callable[[Figures], float], bound: float) -> Goal:
    row = max(rows, key=ratio)
    return Goal(what, ratio(row), at_most=bound, files=[row["name"]])


def count(what: str, rows: Rows, holds: Callable[[Figures], bool], bound: int | None = 0) -> Goal:
    names = [row["name"] for row in rows if holds(row)]
    return Goal(what, len(names), at_most=bound, files=names)


def second_rival(rows: Rows) -> Iterator[Goal]:
    if rows := compared(rows, "second"):
        figure = mean(rows, lambda row: times_faster(row, "second"))
        yield Goal(f"times faster than the second rival, mean of {len(rows)}", figure)


def assembler_floor(rows: Rows) -> Goal:
    own = [row["ours"] for row in rows]
    ratios = (times["cpu_s"] / (times["cpu_s"] - times["ptx_cpu_s"]) for times in own)
    return Goal("our time over the assembler's part of it, median", statistics.median(ratios))


def fusions(all_rows: Rows) -> Iterator[Goal]:
    rows = compared(all_rows)
    yield Goal(f"times faster to cubin, mean of {len(rows)}", mean(rows, times_faster), 4)
    to_ptx = mean(rows, lambda row: row["xla"]["xla_cpu_s"] / row["ours"]["ptx_cpu_s"])
    yield Goal("times faster to PTX, mean", to_ptx, 4)
    yield least("times faster to cubin, least", rows, times_faster, 1)
    for row in rows:
        if bound := {"loop/mof_reshapes": 8, f"loop/{HUGE_FUSION}": 5}.get(row["name"]):
            yield least("times faster", [row], times_faster, bound)
    yield assembler_floor(all_rows)
    yield from second_rival(all_rows)
    yield count("files that spill", all_rows, lambda row: row["ours"]["spill_bytes"] > 0)
    yield from machine_code(rows)


def machine_code(rows: Rows) -> Iterator[Goal]:
    def instructions(row: Figures) -> float:
        return share(row, "sass_instructions")

    def is_less_unrolled(row: Figures) -> bool:
        return share(row, "accessed_bytes") <= LESS_UNROLLED

    def is_narrower(row: Figures) -> bool:
        return any(row["ours"][bits] < row["xla"][bits] for bits in ("load_bits", "store_bits"))

    yield Goal("SASS instructions over XLA's, mean", mean(rows, instructions), at_most=1)
    rest = [row for row in rows if not is_less_unrolled(row)]
    what = f"the same on the {len(rest)} that we do not unroll less"
    yield Goal(what, mean(rest, instructions), at_most=1)
    shorter = [row for row in rows if instructions(row) < 1]
    yield count("files that are shorter and less unrolled", shorter, is_less_unrolled, None)
    yield Goal("registers over XLA's, mean", mean(rows, lambda row: share(row, "registers")))
    yield count("files with narrower loads or stores than XLA's", rows, is_narrower)


def traffic(all_rows: Rows) -> Iterator[Goal]:
    def over(minimum: str) -> Callable[[Figures], float]:
        return lambda row: float(row["ours"]["sectors"] / row["ours"][minimum])

    rows = [row for row in all_rows if row["name"].startswith(STREAMING)]
    for minimum, words in (("distinct_sectors", "distinct"), ("ideal_sectors", "ideal")):
        ratio = over(minimum)
        yield Goal(f"sectors over the {words} ones, mean of {len(rows)}", mean(rows, ratio))
        names = [f"{row['name']} ({ratio(row):.2f})" for row in rows if ratio(row) > MAX_SECTORS]
        yield Goal(f"files where that is over {MAX_SECTORS}", len(names), at_most=0, files=names)
    yield count("files with bank conflicts", all_rows, lambda row: row["ours"]["bank_conflicts"])


def modules(all_rows: Rows) -> Iterator[Goal]:
    def without_python(row: Figures) -> float:
        xla = row["xla"]
        return float(row["ours"]["max_rss_mb"] / (xla["max_rss_mb"] - xla["python_rss_mb"]))

    rows = compared(all_rows)
    yield Goal(f"times faster, mean of {len(rows)}", mean(rows, times_faster), 12)
    yield least("times faster, least", rows, times_faster, 1)
    for row in rows:
        if row["name"].startswith("mjx_"):
            yield least(
                "times faster", [row], times_faster, 18 if row["name"] == "mjx_step_7" else 6
            )
    yield assembler_floor(all_rows)
    yield from second_rival(all_rows)
    yield most("peak memory over XLA's, most", rows, lambda row: share(row, "max_rss_mb"), 0.5)
    yield Goal("the same without Python's share of XLA's, mean", mean(rows, without_python))


def never_slower(all_rows: Rows, mean_bound: float | None = None) -> Iterator[Goal]:
    """Where XLA was stopped, its limit stands for its time."""
    rows = compared(all_rows)
    yield Goal(f"times faster, mean of {len(rows)}", mean(rows, times_faster), mean_bound)
    yield count("files that are slower", rows, lambda row: times_faster(row) < 1)
    long = [row for row in rows if row["xla"]["cpu_s"] > 1]
    yield least("times faster where XLA takes over 1 s, least", long, times_faster, 2)
    yield count("files that XLA cannot compile", all_rows, lambda row: row not in rows, None)


def programs(rows: Rows) -> Iterator[Goal]:
    return never_slower(rows, 10)


def slow(rows: Rows) -> Iterator[Goal]:
    return never_slower(rows, 15)


def stress(rows: Rows) -> Iterator[Goal]:
    return never_slower(rows)


def prices(rows: Rows) -> Iterator[Goal]:
    return (Goal(row["name"], row["ours"]["price"]) for row in rows)


def blow_ups(rows: Rows) -> Iterator[Goal]:
    for row in compared(rows):
        stopped = " (XLA was stopped)" if "timed_out" in row["xla"] else ""
        yield least(f"times faster{stopped}", [row], times_faster, 100)


def jobs(rows: Rows) -> Iterator[Goal]:
    def speed_up(row: Figures) -> float:
        return float(row["ours"]["one_job_wall_s"] / row["ours"]["two_jobs_wall_s"])

    yield least("times faster with two jobs, in wall time", rows, speed_up, 1.3)


def scaling(rows: Rows) -> Iterator[Goal]:
    def growth(figure: str) -> Callable[[Figures], float]:
        return lambda row: float(row["large"][figure] / row["small"][figure])

    yield most("time at 10 times the size, most", rows, growth("cpu_s"), 12)
    yield most("memory at 10 times the size, most", rows, growth("max_rss_mb"), 12)


def overheads(rows: Rows) -> Iterator[Goal]:
    for row in rows:
        for name, seconds in row["ours"].items():
            yield Goal(f"{row['name']}: {name.removesuffix('_cpu_s')}, ms", 1000 * seconds)


GOALS: Mapping[str, Callable[[Rows], Iterator[Goal]]] = {
    judge.__name__: judge
    for judge in (
        fusions,
        traffic,
        modules,
        programs,
        slow,
        stress,
        blow_ups,
        jobs,
        scaling,
        overheads,
        prices,
    )
}
