"""Makes binaries independent of the toolchain's folder and of their host's libraries.

Abseil and Protobuf exist only as shared libraries, and XLA has its own of both, in other versions.
In one process the two would bind to each other's symbols. So the bundled copies get file names and
symbol names that nobody else has.
"""

from __future__ import annotations

import subprocess
import tempfile
from pathlib import Path

from elf import Elf

# Higher levels take several times as long, and save little.
COMPRESSION_LEVEL = 2

# Every Linux has these, and a library must share them with its host.
SYSTEM = ("ld-linux", "libc.", "libdl.", "libm.", "libpthread.", "librt.")
CXX_RUNTIME = ("libstdc++.", "libgcc_s.")

PRIVATE_FILE_NAMES = {b"libabsl_": b"libhlok_", b"libprotobuf.": b"libhlok_pbf."}
# Each of the two libraries' own symbols has one of these in its name.
SYMBOL_MARKS = (b"lts_20", b"AbslInternal", b"google", b"pb3cpp", b"CppFeatures")


def disguised(mark: bytes) -> bytes:
    """Other letters with the same GNU hash, h * 33 + c, so the file's hash table stays right."""
    for i in range(len(mark) - 1):
        pair = bytes([mark[i] + 1, mark[i + 1] - 33])
        if mark[i : i + 2].isalpha() and pair.isalpha():
            return mark[:i] + pair + mark[i + 2 :]
    raise ValueError(f"no two letters of {mark!r} can be exchanged")


def private_name(name: str) -> str:
    for old, new in PRIVATE_FILE_NAMES.items():
        name = name.replace(old.decode(), new.decode())
    return name


class Bundle:
    """Relocates binaries, and gathers what they need."""

    def __init__(self, strip: Path) -> None:
        self._strip = strip
        self._needed: dict[str, Path] = {}

    def relocate(self, binary: Path, search_path: str) -> bytes:
        """The stripped binary, looking for libraries in `search_path`."""
        elf = self._stripped(binary)
        self._gather(elf, Path(elf.search_path()[0]))
        elf.set_search_path(search_path)
        return _with_private_names(elf)

    def libraries(self) -> dict[str, bytes]:
        """What the binaries so far need beside them, by file name."""
        return {
            private_name(name): _with_private_names(Elf(path))
            for name, path in sorted(self._needed.items())
            if not name.startswith(CXX_RUNTIME)
        }

    def cxx_runtime(self) -> dict[str, bytes]:
        """For programs only: a library takes its host's."""
        return {
            name: bytes(self._stripped(path).data)
            for name, path in sorted(self._needed.items())
            if name.startswith(CXX_RUNTIME)
        }

    def _stripped(self, binary: Path) -> Elf:
        with tempfile.TemporaryDirectory() as folder:
            stripped = Path(folder, binary.name)
            subprocess.run([self._strip, "-o", stripped, binary], check=True)
            return Elf(stripped)

    def _gather(self, binary: Elf, folder: Path) -> None:
        pending = binary.needed()
        while pending:
            name = pending.pop()
            if name not in self._needed and not name.startswith(SYSTEM):
                self._needed[name] = folder / name
                pending += Elf(folder / name).needed()


def _with_private_names(elf: Elf) -> bytes:
    for old, new in PRIVATE_FILE_NAMES.items():
        elf.replace_in_names(old, new)
    for mark in SYMBOL_MARKS:
        elf.replace_in_names(mark, disguised(mark))
    return bytes(elf.data)
