"""Runs the checks of .clang-tidy on the headers that have not passed them before, all at once.

Nearly all the time for a header goes into the standard library and Abseil, which they then
share. Two declarations that clash come to light as well.
"""

import hashlib
import re
import subprocess
import tempfile
from pathlib import Path

from compile_commands import Database
from tidy import cache_key
from workspace import ROOT, cache_folder, tool


def mark_of_passing(header: str, database: Database) -> Path:
    key = cache_key(header, database).encode() + Path(__file__).read_bytes()
    return cache_folder() / "tidy" / hashlib.sha256(key).hexdigest()


def check(headers: list[str], database: Database) -> str:
    """The findings in the headers; empty if there are none."""
    batch = [header for header in headers if not mark_of_passing(header, database).exists()]
    if not batch:
        return ""
    commands = sorted({tuple(database.commands[header][1:]) for header in batch})
    flags = [flag for command in commands for flag in command if flag != "-xc++-header"]
    with tempfile.NamedTemporaryFile("w", suffix=".cc") as source:
        source.writelines(f'#include "{header}"\n' for header in batch)
        source.flush()
        names = "|".join(map(re.escape, batch))
        options = ["--quiet", "--config-file=.clang-tidy", f"--header-filter=(^|/)({names})$"]
        result = subprocess.run(
            [tool("clang-tidy"), *options, source.name, "--", *flags],
            cwd=ROOT,
            capture_output=True,
            text=True,
            check=False,
        )
    if result.returncode != 0:
        return result.stdout or f"clang-tidy exited with {result.returncode}\n{result.stderr}"
    for header in batch:
        mark = mark_of_passing(header, database)
        mark.parent.mkdir(parents=True, exist_ok=True)
        mark.touch()
    return ""
