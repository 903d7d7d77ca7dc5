"""Writes tar streams whose bytes depend on the members' names and contents alone."""

from __future__ import annotations

import io
import tarfile
from pathlib import Path


def write_tar(stream: io.BufferedIOBase, top: Path) -> None:
    """Packs the folder `top`, under its own name."""

    def anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo:
        return member.replace(mtime=0, uid=0, gid=0, uname="", gname="", deep=False)

    with tarfile.open(fileobj=stream, mode="w") as archive:
        archive.add(top, top.name, filter=anonymous)
