"""Compiles a reproducer with hlokit and with XLA:GPU, in turns, and prints both as JSON.

    python3 -m benchmarks.reproducer.compare --peer PEER FILE

Our time is a whole `run_hlo_module --compile_only` process. XLA's is a warm compile inside a
running process, ptxas included. Both are CPU seconds to a cubin for sm_80.
"""

from __future__ import annotations

import argparse
import statistics
from pathlib import Path

from benchmarks import harness

OUR_RUNS_PER_ROUND = 7


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    harness.add_peer_flag(parser)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument(
        "--repeat", type=int, default=3, help="XLA's compiles a round; 0 times a cold one"
    )
    parser.add_argument("file", type=Path)
    args = parser.parse_args()

    ours: list[float] = []
    theirs: list[harness.Figures] = []
    for _ in range(args.rounds):
        ours += [harness.compile_seconds(args.file) for _ in range(OUR_RUNS_PER_ROUND)]
        theirs.append(harness.xla_compile(args.peer, args.file, args.repeat))
    our_seconds = statistics.median(ours)
    xla_seconds = statistics.median(run["cpu_s"] for run in theirs)
    code = harness.machine_code(harness.ptx_of(args.file))
    harness.emit(
        {
            "file": args.file.name,
            "cpu_s": our_seconds,
            "xla_cpu_s": xla_seconds,
            "times_faster": xla_seconds / our_seconds,
        }
        | {"launches": harness.compile_report(args.file)["launches"]}
        | code
        | {f"xla_{name}": theirs[0][name] for name in code}
    )


if __name__ == "__main__":
    main()
