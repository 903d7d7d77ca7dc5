"""Counts the false and the true alarms of compile_time_gate beside a busy core, as JSON.

    python3 -m benchmarks.gate.alarms

A slowdown is planted in two ways: a baseline whose times are divided by 1.3, and a `--command`
that compiles a file 13 times instead of 10.
"""

from __future__ import annotations

import argparse
import json
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from benchmarks import harness
from benchmarks.families.gen_families import module_text

MEMBERS = [("stencil", 12), ("stencil", 32)]
SLOWDOWN = 1.3


def gate(baseline: Path, *arguments: harness.Word) -> int:
    command = [harness.tool("compile_time_gate"), f"--baseline={baseline}", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode not in (0, 2):
        raise SystemExit(done.stdout + done.stderr)
    return done.returncode


def count_alarms(case: str, runs: int, baseline: Path, arguments: Sequence[harness.Word]) -> None:
    report = baseline.with_suffix(".json")
    alarms = 0
    causes = set()
    for _ in range(runs):
        alarms += gate(baseline, f"--report={report}", *arguments) == 2
        for finding in json.loads(report.read_text())["findings"]:
            if finding["verdict"] != "better":
                causes.add(finding.get("figure", finding["verdict"]))
    harness.emit({"case": case, "runs": runs, "alarms": alarms, "causes": sorted(causes)})


def with_times_divided(baseline: Path, factor: float) -> Path:
    faster = baseline.with_name("faster")
    faster.write_text(
        re.sub(r"( time +)(\S+)", lambda m: f"{m[1]}{float(m[2]) / factor}", baseline.read_text())
    )
    return faster


def repeated_compile(times: int) -> str:
    compiler = shlex.quote(str(harness.tool("hlo-opt")))
    return f"--command=for i in $(seq {times}); do {compiler} --jobs=1 --stage=cubin {{}}; done"


def measure(folder: Path, runs: int, planted_runs: int) -> None:
    files = [folder / f"{family}_{size}.hlo" for family, size in MEMBERS]
    for file, (family, size) in zip(files, MEMBERS, strict=True):
        file.write_text(module_text(family, size, fused=True))

    ours = folder / "ours"
    gate(ours, "--update", *files)
    count_alarms("unchanged", runs, ours, files)
    for policy in ("always", "never"):
        count_alarms(policy, 1, ours, [f"--inline_policy={policy}", "--partial", files[0]])
    faster = with_times_divided(ours, SLOWDOWN)
    count_alarms("slower", planted_runs, faster, ["--partial", files[0]])

    other = folder / "other"
    gate(other, "--update", repeated_compile(10), files[0])
    count_alarms("command unchanged", planted_runs, other, [repeated_compile(10), files[0]])
    count_alarms("command slower", planted_runs, other, [repeated_compile(13), files[0]])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=50, help="of the unchanged compiler")
    parser.add_argument("--planted_runs", type=int, default=10, help="of each other timed case")
    parser.add_argument("--busy", action="store_true", help="the machine has load of its own")
    args = parser.parse_args()

    spin = "" if args.busy else "while True: sorted(range(10**6), key=str)"
    load = subprocess.Popen([sys.executable, "-c", spin])
    try:
        with tempfile.TemporaryDirectory() as folder:
            measure(Path(folder), args.runs, args.planted_runs)
    finally:
        load.kill()
        load.wait()


if __name__ == "__main__":
    main()
