"""Runs the checks of .clang-tidy on one file, unless it has passed them before.

They run inside clangd, which matches only the file's own code. clang-tidy itself walks everything
that is included, which takes five times as long.
"""

import hashlib
import re
import subprocess
from pathlib import Path

from compile_commands import Database
from workspace import ROOT, cache_folder, tool

INCLUDE = re.compile(rb'^#\s*include "([^"]+)"', re.MULTILINE)
FINDING = re.compile(r"^E\[[\d:.]+\] \[([^]]+)\] Line (\d+): (.*)$", re.MULTILINE)


def cache_key(path: str, database: Database) -> str:
    """Digests the file, the project's headers that it names, its flags and the configuration.

    Indirect includes are left out: they rarely change a verdict, and would have one edit of a basic
    header check the whole tree again. Nothing in the key depends on where the clone is.
    """
    inputs = [ROOT / path, ROOT / "environment.yml", ROOT / ".clangd", Path(__file__)]
    inputs += [ROOT / folder / ".clang-tidy" for folder in Path(path).parents]
    for header in INCLUDE.findall((ROOT / path).read_bytes()):
        inputs += [ROOT / header.decode(), database.generated_root / header.decode()]

    flags = " ".join(database.commands[path]).replace(str(database.execution_root), "")
    digest = hashlib.sha256(f"{path} {flags}".encode())
    for file in inputs:
        digest.update(hashlib.sha256(file.read_bytes() if file.is_file() else b"").digest())
    return digest.hexdigest()


def check(path: str, database: Database) -> str:
    """The findings in the file at `path`, one a line; empty if there are none."""
    passed = cache_folder() / "tidy" / cache_key(path, database)
    if passed.exists():
        return ""
    result = subprocess.run(
        [
            tool("clangd"),
            f"--check={path}",
            "--check-locations=false",
            "--clang-tidy",
            "--log=error",
        ],
        cwd=ROOT,
        capture_output=True,
        text=True,
        check=False,
    )
    # clangd logs a mistake in its configuration and carries on, so silence is required too.
    if result.returncode == 0 and not result.stderr:
        passed.parent.mkdir(parents=True, exist_ok=True)
        passed.touch()
        return ""
    findings = FINDING.findall(result.stderr)
    if not findings:
        return f"{path}: clangd exited with {result.returncode}\n{result.stderr}"
    return "".join(f"{path}:{line}: {message} [{name}]\n" for name, line, message in findings)
