"""Reads and changes the names in an x86-64 ELF file's dynamic string table, in place."""

from __future__ import annotations

import struct
from pathlib import Path

SHT_DYNAMIC = 6
DT_NEEDED, DT_RPATH, DT_RUNPATH = 1, 15, 29


class Elf:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.data = bytearray(path.read_bytes())
        (table,) = struct.unpack_from("<Q", self.data, 0x28)
        entry_size, count = struct.unpack_from("<HH", self.data, 0x3A)
        # Each is a type, an offset, a size and the number of a related section.
        sections = [
            struct.unpack_from("<4xI16xQQI", self.data, table + i * entry_size)
            for i in range(count)
        ]
        _, offset, size, link = next(section for section in sections if section[0] == SHT_DYNAMIC)
        self._entries = list(struct.iter_unpack("<qQ", self.data[offset : offset + size]))
        _, start, length, _ = sections[link]
        self._strings = slice(start, start + length)

    def needed(self) -> list[str]:
        return [self.data[place].decode() for place in self._places(DT_NEEDED)]

    def search_path(self) -> list[str]:
        places = self._places(DT_RPATH, DT_RUNPATH)
        return [folder for place in places for folder in self.data[place].decode().split(":")]

    def set_search_path(self, path: str) -> None:
        places = self._places(DT_RPATH, DT_RUNPATH)
        if not places or any(place.stop - place.start < len(path) for place in places):
            raise SystemExit(f"{self.path} has no room for the search path {path}")
        for place in places:
            self.data[place] = path.encode().ljust(place.stop - place.start, b"\0")

    def replace_in_names(self, old: bytes, new: bytes) -> None:
        """Renames symbols and libraries alike, whether defined or needed."""
        assert len(old) == len(new)
        self.data[self._strings] = self.data[self._strings].replace(old, new)

    def _places(self, *tags: int) -> list[slice]:
        starts = [self._strings.start + value for tag, value in self._entries if tag in tags]
        return [slice(start, self.data.index(0, start)) for start in starts]
