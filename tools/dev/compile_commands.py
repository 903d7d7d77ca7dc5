"""Writes compile_commands.json, for clangd and tools/lint, from what Bazel would run.

Headers get entries too, and generated headers are built. Nothing else is compiled.
"""

import argparse
import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from workspace import ROOT

# Flags that name a file of one particular compilation, and those of the layering check. The
# precompiled header goes too, since clangd cannot use it.
DROPPED_WITH_VALUE = ("-c", "-o", "-MF", "-include-pch")
DROPPED_PREFIXES = ("-MD", "-frandom-seed=", "-fmodule")


@dataclass(frozen=True)
class Database:
    # The compiler and its flags, for each file, by its path in the repository.
    commands: dict[str, list[str]]
    # For each source, the -include flags that its precompiled header stands for.
    precompiled: dict[str, list[str]]
    # Where Bazel's outputs are. It differs between clones.
    execution_root: Path
    generated_root: Path


def bazel(*arguments: str) -> str:
    result = subprocess.run(
        [ROOT / "tools/bazel", *arguments], cwd=ROOT, capture_output=True, text=True, check=False
    )
    if result.returncode != 0:
        sys.exit(f"{result.stderr}tools/bazel {arguments[0]} failed")
    return result.stdout


def portable_command(arguments: list[str], execution_root: Path) -> list[str]:
    """Makes a compile action's command usable from the repository's root, for any file."""
    command = []
    remaining = iter(arguments)
    for argument in remaining:
        if argument in DROPPED_WITH_VALUE:
            next(remaining)
        elif not argument.startswith(DROPPED_PREFIXES):
            command.append(
                re.sub(r"^(-I)?(?=bazel-out/|external/)", rf"\1{execution_root}/", argument)
            )
    return command


def value_of(flag: str, arguments: list[str]) -> str:
    return arguments[arguments.index(flag) + 1] if flag in arguments else ""


def read_actions(execution_root: Path, generated_root: Path) -> Database:
    # The wheel brings in the targets that `//...` leaves out.
    query = 'mnemonic("Cpp(C|Prec)ompile", //... + deps(//:wheel))'
    graph = json.loads(bazel("aquery", query, "--output=jsonproto", "--noinclude_artifacts"))
    actions = [action["arguments"] for action in graph["actions"]]
    includes = {
        value_of("-o", arguments): [flag for flag in arguments if flag.startswith("-include")]
        for arguments in actions
        if "-xc++-header" in arguments
    }
    database = Database({}, {}, execution_root, generated_root)
    for arguments in actions:
        source = value_of("-c", arguments)
        if not source.startswith(("-", "bazel-out/", "external/")):
            database.commands[source] = portable_command(arguments, execution_root)
            database.precompiled[source] = includes.get(value_of("-include-pch", arguments), [])
    return database


def declared_headers() -> tuple[list[str], list[str]]:
    """The paths of the C++ rules' own headers, and the labels of their generated ones."""
    query = r'filter("^//.*\.(h|inc)$", deps(kind("cc_.* rule", //...), 1))'
    written, generated = [], []
    for line in bazel("query", query, "--output=label_kind").splitlines():
        kind, _, label = line.split()
        if kind == "generated":
            generated.append(label)
        elif label.endswith(".h"):
            written.append(label.replace(":", "/").lstrip("/"))
    return written, generated


def write_database() -> Database:
    info = dict(
        line.split(": ", 1) for line in bazel("info", "execution_root", "bazel-bin").splitlines()
    )
    database = read_actions(Path(info["execution_root"]), Path(info["bazel-bin"]))
    commands = database.commands
    headers, generated = declared_headers()
    if generated:
        bazel("build", *generated)

    # A header borrows the flags of the C++ source whose path is most like its own.
    sources = sorted(source for source in commands if source.endswith(".cc"))
    for header in headers:
        likeness = {source: len(os.path.commonprefix([source, header])) for source in sources}
        commands[header] = [*commands[max(sources, key=likeness.__getitem__)], "-xc++-header"]

    entries = [
        {"directory": str(ROOT), "file": path, "arguments": [*command, "-c", path]}
        for path, command in sorted(commands.items())
    ]
    (ROOT / "compile_commands.json").write_text(json.dumps(entries, indent=1) + "\n")
    return database


def main() -> None:
    argparse.ArgumentParser(prog="tools/compile_commands", description=__doc__).parse_args()
    print(f"compile_commands.json: {len(write_database().commands)} files")


if __name__ == "__main__":
    main()
