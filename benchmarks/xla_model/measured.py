"""Inputs for XLA:GPU, and what compiling them takes it."""

from __future__ import annotations

import argparse
import hashlib
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks import harness

GENERATOR = harness.REPOSITORY / "benchmarks/families/gen_families.py"
AS_WRITTEN = "--no-hlo-passes"


def family(folder: Path, name: str, size: int, *flags: str) -> Path:
    path = folder / f"{name}_{size}{'_unfused' if flags else ''}.hlo"
    path.write_text(harness.output_of(sys.executable, GENERATOR, name, str(size), *flags))
    return path


def add_flags(parser: argparse.ArgumentParser, limit: int) -> None:
    parser.add_argument("--limit", type=int, default=limit, help="CPU seconds for one compile")
    parser.add_argument("--keep", type=Path, help="a folder in which XLA's figures are remembered")


def compile_once(file: Path, flags: list[str]) -> harness.Figures:
    """The peer's figures, and `expanded`: each kernel's PTX instructions, calls expanded."""
    with tempfile.TemporaryDirectory() as dump:
        done = subprocess.run(
            [harness.PEER, "compile", "--repeat=0", "--dump", dump, *flags, file],
            capture_output=True,
            text=True,
            check=False,
        )
        ptx = "".join(path.read_text() for path in Path(dump).rglob("*.ptx"))
    if not done.stdout:
        return {"error": done.stderr[-400:]}
    sizes = harness.expanded_sizes(harness.ptx_functions(ptx))
    kernels = re.findall(r"\.entry\s+([\w$]+)", ptx)
    return {
        "expanded": [sizes[name] for name in kernels],
        **json.loads(done.stdout.splitlines()[-1]),
    }


def xla(options: argparse.Namespace, file: Path, *flags: str) -> harness.Figures:
    """A compile that passes the limit is stopped, and counts as that many seconds."""
    all_flags = [*flags, f"--cpu-limit={options.limit}"]
    if not options.keep:
        return compile_once(file, all_flags)
    inputs = f"{os.environ.get('XLA_PEER_RELEASE')}{all_flags}{file.read_text()}"
    kept = options.keep / f"{file.stem}.{hashlib.sha256(inputs.encode()).hexdigest()[:16]}.json"
    if not kept.exists():
        kept.parent.mkdir(parents=True, exist_ok=True)
        kept.write_text(json.dumps(compile_once(file, all_flags)))
    return dict(json.loads(kept.read_text()))
