"""Writes the wheel. The same inputs give the same bytes."""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from bundle import bundle, copy_files

METADATA = """\
Metadata-Version: 2.1
Name: hlokit
Version: {version}
Summary: HLO passes for XLA and JAX that keep checkpointing's memory and bound compile time
Requires-Python: >=3.10
Classifier: Typing :: Typed
"""

WHEEL = """\
Wheel-Version: 1.0
Generator: hlokit
Root-Is-Purelib: false
Tag: {tag}
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="hlokit-VERSION-TAG.whl")
    parser.add_argument("--tools", type=Path, nargs="+", required=True)
    parser.add_argument("--library", type=Path, required=True)
    parser.add_argument("--sources", type=Path, nargs="+", required=True)
    parser.add_argument("--licenses", type=Path, nargs="+", required=True)
    args = parser.parse_args()

    _, version, tag = args.output.stem.split("-", 2)
    binaries = {f"bin/{tool.name}": tool for tool in args.tools}
    commands = "".join(f"{tool.name} = hlokit._tools:main\n" for tool in args.tools)
    with tempfile.TemporaryDirectory() as top:
        package, info = Path(top, "hlokit"), Path(top, f"hlokit-{version}.dist-info")
        bundle(Path(sys.prefix), binaries | {f"lib/{args.library.name}": args.library}, package)
        copy_files({source.name: source for source in args.sources}, package)
        copy_files({file.name: file for file in args.licenses}, info)
        (info / "METADATA").write_text(METADATA.format(version=version))
        (info / "WHEEL").write_text(WHEEL.format(tag=tag))
        (info / "entry_points.txt").write_text(f"[console_scripts]\n{commands}")
        pack = [sys.executable, "-m", "wheel", "pack", top, "--dest-dir", args.output.parent]
        subprocess.run(pack, env=os.environ | {"SOURCE_DATE_EPOCH": "0"}, check=True)


if __name__ == "__main__":
    main()
