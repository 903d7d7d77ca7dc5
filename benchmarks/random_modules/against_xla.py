"""Compares Host with XLA:CPU, bit for bit, on the modules that `search --portable=DIR` writes.

Run it through `benchmarks/peer/peer python -m`. It prints a line of JSON for each module that XLA
refuses or that differs, and one with the counts. It exits with 1 if any differs.
"""

from __future__ import annotations

import argparse
import importlib
import subprocess
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path

from benchmarks import harness


def record_answers(file: Path, answers: Path) -> str:
    """Runs in a worker, since XLA may abort. Returns its complaint, if it has one."""
    sys.argv = ["peer run", str(file), "--out", str(answers)]
    sys.stdout = sys.stderr
    try:
        importlib.import_module("benchmarks.peer.run").main()
    except Exception as error:  # jaxlib raises many kinds.
        return str(error)[:300]
    return ""


def difference(file: Path, answers: Path) -> str:
    flags = ["--platform=Host", "--check_memory", "--abs_error_bound=0", "--rel_error_bound=0"]
    folders = [f"--input_dir={answers}", f"--expected_dir={answers}"]
    done = subprocess.run(
        [harness.tool("run_hlo_module"), *flags, *folders, file],
        capture_output=True,
        text=True,
        check=False,
    )
    return done.stderr[-400:] if done.returncode != 0 else ""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="XLA's answers are kept there too")
    counts: Counter[str] = Counter()
    worker = ProcessPoolExecutor(1)
    for file in sorted(parser.parse_args().folder.glob("*.hlo")):
        answers = file.with_suffix("")
        try:
            refusal = (
                "" if answers.exists() else worker.submit(record_answers, file, answers).result()
            )
        except BrokenProcessPool:
            refusal, worker = "XLA crashed", ProcessPoolExecutor(1)
        cause = refusal or difference(file, answers)
        outcome = "refused" if refusal else "differ" if cause else "match"
        counts[outcome] += 1
        if cause:
            harness.emit({"file": file.name, outcome: cause})
    harness.emit(dict(counts))
    return int(counts["differ"] > 0)


if __name__ == "__main__":
    sys.exit(main())
