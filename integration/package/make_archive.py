"""Writes the relocatable archive. The same inputs give the same bytes."""

from __future__ import annotations

import argparse
import gzip
import sys
import tempfile
from pathlib import Path

from bundle import bundle, copy_files
from tar import write_tar

BUILD_FILE = "BUILD.bazel"
MOST_BYTES = 60 << 20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="NAME.tar.gz, which unpacks to NAME")
    parser.add_argument("--tools", type=Path, nargs="+", required=True)
    parser.add_argument("--libraries", type=Path, nargs="+", required=True)
    parser.add_argument("--folder", nargs="+", action="append", help="its name, then its files")
    args = parser.parse_args()

    binaries = {f"bin/{tool.name}": tool for tool in args.tools}
    binaries |= {f"lib/{library.name}": library for library in args.libraries}
    # Under its real name, a BUILD file would count in hlokit's own workspace.
    files = {
        f"{folder}/{BUILD_FILE if file.name.endswith(BUILD_FILE) else file.name}": file
        for folder, *names in args.folder
        for file in map(Path, names)
    }
    with tempfile.TemporaryDirectory() as scratch:
        top = Path(scratch, args.output.name.removesuffix(".tar.gz"))
        bundle(Path(sys.prefix), binaries, top)
        copy_files(files, top)
        (top / "WORKSPACE").write_text('workspace(name = "hlokit")\n')
        with gzip.GzipFile(args.output, "wb", compresslevel=4, mtime=0) as stream:
            write_tar(stream, top)
    if (size := args.output.stat().st_size) > MOST_BYTES:
        raise SystemExit(f"the archive has {size} bytes, and may have {MOST_BYTES}")


if __name__ == "__main__":
    main()
