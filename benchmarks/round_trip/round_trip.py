"""Checks that real XLA reads what hlokit writes as the same module, and times both parsers.

    tools/bazel build //benchmarks/round_trip:convert
    benchmarks/peer/peer python -m benchmarks.round_trip.round_trip FILE...

Prints one line of JSON for each file, then one with the totals. Exits with 2 if any module came
back changed.
"""

from __future__ import annotations

import argparse
import importlib
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from benchmarks.harness import OFFLINE, REPOSITORY

TIMED_RUNS = 5  # As in convert.cc.


class Xla:
    """XLA's readers and its printer."""

    def __init__(self) -> None:
        self._hlo = importlib.import_module("jaxlib.xla_client").hlo

    def parse(self, text: str) -> Any:
        return self._hlo.hlo_module_from_text(text)

    def decode(self, proto: bytes) -> Any:
        return self._hlo.HloModule.from_serialized_hlo_module_proto(proto)

    def describe(self, module: Any, *, constants: bool = True) -> list[str]:
        """Every name, attribute and constant, whatever order the computations came in."""
        options = self._hlo.HloPrintOptions()
        options.print_large_constants = constants
        return sorted(block.strip() for block in module.to_string(options).split("\n\n"))

    def parse_seconds(self, text: str) -> float:
        times = []
        for _ in range(TIMED_RUNS):
            start = time.process_time()
            module = self.parse(text)
            times.append(time.process_time() - start)
            del module  # Outside the timed span.
        return min(times)


def run(convert: Path, mode: str, path: Path) -> bytes:
    return subprocess.run([convert, mode, path], check=True, capture_output=True).stdout


def is_understood(convert: Path, proto: Path) -> bool:
    """Whether hlokit knows every field that the proto's instructions use."""
    return not subprocess.run([convert, "hlo", proto], check=True, capture_output=True).stderr


def compare(xla: Xla, convert: Path, path: Path, scratch: Path) -> dict[str, bool]:
    """Whether each route through hlokit leaves the module as XLA sees it unchanged."""
    text = path.read_text()
    original = xla.parse(text)
    proto, text_proto = scratch / "module.pb", scratch / "module.pbtxt"
    proto.write_bytes(original.as_serialized_hlo_module_proto())
    text_proto.write_bytes(run(convert, "pbtxt", proto))
    # A proto lacks settings such as num_partitions, so it is its own baseline.
    decoded = xla.decode(proto.read_bytes())
    expected = xla.describe(decoded)
    # Each reader makes up its own values for elided constants.
    exact = "{...}" not in text
    printed = xla.parse(run(convert, "hlo", path).decode())
    return {
        "text_to_text": xla.describe(printed, constants=exact)
        == xla.describe(original, constants=exact),
        "text_to_proto": xla.describe(xla.decode(run(convert, "pb", path)), constants=exact)
        == xla.describe(decoded, constants=exact),
        "proto_to_text": xla.describe(
            xla.decode(
                xla.parse(run(convert, "hlo", proto).decode()).as_serialized_hlo_module_proto()
            )
        )
        == expected,
        "unknown_fields": is_understood(convert, proto),
        "proto_to_proto": xla.describe(xla.decode(run(convert, "pb", proto))) == expected,
        "pbtxt_to_proto": xla.describe(xla.decode(run(convert, "pb", text_proto))) == expected,
    }


def measure(convert: Path, paths: list[Path]) -> int:
    xla = Xla()
    rows: list[dict[str, Any]] = []
    for path in paths:
        try:
            xla.parse(path.read_text())
        except RuntimeError:  # Written by a newer XLA.
            print(json.dumps({"file": path.name, "refused_by_xla": True}))
            continue
        with tempfile.TemporaryDirectory() as scratch:
            same = compare(xla, convert, path, Path(scratch))
        rows.append(
            {
                "file": path.name,
                "changed_by": [route for route, unchanged in same.items() if not unchanged],
                "hlokit_parse_s": float(run(convert, "time", path)),
                "xla_parse_s": round(xla.parse_seconds(path.read_text()), 6),
            }
        )
        print(json.dumps(rows[-1]), flush=True)
    changed = sum(bool(row["changed_by"]) for row in rows)
    ours, theirs = (sum(row[key] for row in rows) for key in ("hlokit_parse_s", "xla_parse_s"))
    totals = {
        "files": len(rows),
        "refused_by_xla": len(paths) - len(rows),
        "changed": changed,
        "hlokit_parse_s": round(ours, 4),
        "xla_parse_s": round(theirs, 4),
        "speedup": round(theirs / ours, 1),
        "least_speedup": round(min(r["xla_parse_s"] / r["hlokit_parse_s"] for r in rows), 1),
    }
    print(json.dumps(totals))
    return 2 if changed else 0


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--convert", type=Path, default=REPOSITORY / "bazel-bin/benchmarks/round_trip/convert"
    )
    parser.add_argument("files", type=Path, nargs="+")
    flags = parser.parse_args()
    os.environ.update(OFFLINE)
    return measure(flags.convert, flags.files)


if __name__ == "__main__":
    sys.exit(main())
