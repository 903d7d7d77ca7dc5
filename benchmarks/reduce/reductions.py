"""Reduces a large module under one of two tests, and prints sizes and times as JSON.

    python3 -m benchmarks.reduce.reductions ops cholesky sine MODULE
    python3 -m benchmarks.reduce.reductions chain MODULE

The first test is a script that needs the given ops. For the second, a chain that XLA is slow on is
planted in the module's entry, and the script is XLA:GPU itself, running out of time.
"""

from __future__ import annotations

import argparse
import re
import shlex
import tempfile
import time
from pathlib import Path

from benchmarks import harness
from benchmarks.families.gen_families import module_text

PLANTED = "planted"


def reduce(module: Path, output: Path, *flags: str) -> None:
    start = time.monotonic()
    log = harness.output_of(harness.tool("hlo_reduce"), *flags, module, "-o", output)
    before, after, tests = re.findall(r"from (\d+) instructions to (\d+), in (\d+) tests", log)[0]
    ops = re.findall(r"= \S+ ([a-z-]+)\(", output.read_text())
    harness.emit(
        {
            "instructions": int(before),
            "reduced_to": int(after),
            "tests": int(tests),
            "wall_s": time.monotonic() - start,
            "ops": {op: ops.count(op) for op in sorted(set(ops))},
        }
    )


def with_slow_chain(text: str) -> str:
    """Adds the `reshape 8` family to the entry, with a parameter and an output of its own."""
    chain = re.findall(r"^ +(?:ROOT )?(v\d+ = .*)", module_text("reshape", 8, fused=False), re.M)
    head, entry = text.split("\nENTRY ")
    *body, _ = entry.rstrip().splitlines()[1:]
    number = sum(" parameter(" in line for line in body)
    lines = [re.sub(r"\bv(\d+)", rf"{PLANTED}.\1", line) for line in chain]
    lines[0] = lines[0].replace("parameter(0)", f"parameter({number})")
    root = next((line for line in body if line.lstrip().startswith("ROOT ")), body[-1])
    root = root.replace("ROOT ", "", 1).split()[0]
    body = [line.replace("ROOT ", "", 1) for line in body]
    body[len(body) // 2 : len(body) // 2] = lines
    body.append(f"ROOT both = tuple({root}, {lines[-1].split()[0]})")
    head = re.sub(r"^HloModule .*", f"HloModule {PLANTED}", head, count=1, flags=re.M)
    return "\n".join([head, "ENTRY main {", *body, "}\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    cases = parser.add_subparsers(dest="case", required=True)
    ops, chain = cases.add_parser("ops"), cases.add_parser("chain")
    ops.add_argument("ops", nargs=2)
    harness.add_peer_flag(chain)
    chain.add_argument(
        "--seconds", type=float, default=7, help="of CPU time; above XLA's for the module itself"
    )
    chain.add_argument("--max_tests", type=int, default=1000)
    for case in (ops, chain):
        case.add_argument("module", type=Path)
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        output, planted = Path(folder, "reduced.hlo"), Path(folder, "planted.hlo")
        if args.case == "ops":
            has_both = " && ".join(f"grep -q ' {op}(' {{}}" for op in args.ops)
            reduce(args.module, output, f"--script=! ({has_both})")
        else:
            planted.write_text(with_slow_chain(args.module.read_text()))
            xla = f"--script={shlex.quote(str(args.peer))} compile --repeat=0"
            limits = [f"--slower_than={args.seconds}", f"--max_tests={args.max_tests}"]
            reduce(planted, output, xla, "--timeout=300", *limits)


if __name__ == "__main__":
    main()
