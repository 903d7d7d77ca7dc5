"""Writes the wheel. The same inputs give the same bytes."""

from __future__ import annotations

import argparse
import base64
import hashlib
import zipfile
from pathlib import Path

from bundle import COMPRESSION_LEVEL, Bundle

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


def record_line(name: str, data: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(data)}\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="hlokit-VERSION-TAG.whl")
    parser.add_argument("--strip", type=Path, required=True)
    parser.add_argument("--library", type=Path, required=True)
    parser.add_argument("--sources", type=Path, nargs="+", required=True)
    parser.add_argument("--licenses", type=Path, nargs="+", required=True)
    args = parser.parse_args()

    _, version, tag = args.output.stem.split("-", 2)
    info = f"hlokit-{version}.dist-info"
    bundle = Bundle(args.strip)
    files = {f"hlokit/{source.name}": source.read_bytes() for source in args.sources}
    files[f"hlokit/lib/{args.library.name}"] = bundle.relocate(args.library, "$ORIGIN")
    files |= {f"hlokit/lib/{name}": data for name, data in bundle.libraries().items()}
    files |= {f"{info}/{file.name}": file.read_bytes() for file in args.licenses}
    files[f"{info}/METADATA"] = METADATA.format(version=version).encode()
    files[f"{info}/WHEEL"] = WHEEL.format(tag=tag).encode()
    record = "".join(record_line(name, data) for name, data in files.items())
    files[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n".encode()

    with zipfile.ZipFile(args.output, "w") as wheel:
        for name, data in files.items():
            member = zipfile.ZipInfo(name)
            member.external_attr = 0o100644 << 16
            wheel.writestr(member, data, zipfile.ZIP_DEFLATED, COMPRESSION_LEVEL)


if __name__ == "__main__":
    main()
