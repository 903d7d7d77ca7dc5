"""Makes binaries independent of the toolchain's folder and of their host's libraries.

A host such as JAX has its own Abseil, Protobuf and libstdc++, in other versions. In one process the
two copies would bind to each other's symbols, and the first file of a name to be loaded would stand
in for the second. So every bundled library gets a file name and symbol names that nobody else has.
"""

from __future__ import annotations

import shutil
import subprocess
import tempfile
from pathlib import Path

# Every Linux has these, and a library must share them with its host.
SYSTEM = ("ld-linux", "libc.", "libdl.", "libm.", "libpthread.", "librt.")


def private_name(library: str) -> str:
    return library.replace("lib", "libhlok_", 1)


def bundle(toolchain: Path, binaries: dict[str, Path], top: Path) -> None:
    """Copies each binary to its place in bin/ or lib/ under `top`, and what it needs to lib/."""

    def run(program: str, *arguments: str | Path) -> list[str]:
        command = [toolchain / "bin" / program, *arguments]
        return subprocess.check_output(command, text=True).split()

    needed: set[str] = set()
    own = {Path(name).name for name in binaries}
    pending = list(binaries.values())
    while pending:
        for name in run("patchelf", "--print-needed", pending.pop()):
            if name not in needed | own and not name.startswith(SYSTEM):
                needed.add(name)
                pending.append(toolchain / "lib" / name)
    libraries = {f"lib/{private_name(name)}": toolchain / "lib" / name for name in sorted(needed)}

    # A line of the listing is a name, a type and two numbers. Type A is a symbol version.
    flags = ["--dynamic", "--defined-only", "--format=posix"]
    listings = [run("llvm-nm", *flags, library) for library in libraries.values()]
    symbols = {
        name.partition("@")[0]
        for listing in listings
        for name, kind in zip(listing[::4], listing[1::4], strict=True)
        if kind != "A"
    }
    new_names = [
        word for name in sorted(needed) for word in ("--replace-needed", name, private_name(name))
    ]
    with tempfile.NamedTemporaryFile("w") as renames:
        renames.writelines(f"{symbol} hlok{symbol}\n" for symbol in sorted(symbols))
        renames.flush()
        for name, source in (binaries | libraries).items():
            copy = top / name
            copy.parent.mkdir(parents=True, exist_ok=True)
            run("llvm-strip", "-o", copy, source)
            copy.chmod(0o755)
            search_path = "$ORIGIN" if name.startswith("lib/") else "$ORIGIN/../lib"
            soname = ["--set-soname", copy.name] if name in libraries else []
            run("patchelf", "--rename-dynamic-symbols", renames.name, copy)
            run("patchelf", *new_names, *soname, copy)
            run("patchelf", "--force-rpath", "--set-rpath", search_path, copy)


def copy_files(files: dict[str, Path], top: Path) -> None:
    """Copies each file to its place under `top`. Scripts stay executable."""
    for name, source in files.items():
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, top / name)
        (top / name).chmod(0o755 if source.read_bytes().startswith(b"#!") else 0o644)
