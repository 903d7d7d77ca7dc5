"""Runs the checks of .clang-tidy on the sources that have not passed them before.

They run inside clangd, which matches only a file's own code. clang-tidy itself walks everything
that is included, which takes five times as long. One clangd gets many sources, each as the next
version of one document, so that it parses the precompiled headers once.
"""

import hashlib
import json
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from compile_commands import Database
from workspace import ROOT, cache_folder, tool

INCLUDE = re.compile(rb'^#\s*include "([^"]+)"', re.MULTILINE)
DOCUMENT = ROOT / "linted.cc"
# Ends the preamble, which is the part that clangd keeps from one version to the next.
FIRST_LINE = "enum { kPreambleEnds };\n"
ERROR = 1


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


class Clangd:
    """A language server that has DOCUMENT open, and compiles it with one command."""

    def __init__(self, command: list[str]) -> None:
        self.command = command
        self._version = 0
        flags = ["--clang-tidy", "--background-index=false", "--log=error", "--sync"]
        pipe = subprocess.PIPE
        self._server = subprocess.Popen([tool("clangd"), *flags], stdin=pipe, stdout=pipe)
        entry = {"workingDirectory": str(ROOT), "compilationCommand": [*command, str(DOCUMENT)]}
        options = {"compilationDatabaseChanges": {str(DOCUMENT): entry}}
        self._send("initialize", {"capabilities": {}, "initializationOptions": options}, id=0)

    def errors_in(self, text: str) -> list[dict[str, Any]]:
        assert self._server.stdout
        self._version += 1
        document = {"uri": DOCUMENT.as_uri(), "version": self._version, "languageId": "cpp"}
        self._send("textDocument/didOpen", {"textDocument": document | {"text": FIRST_LINE + text}})
        while header := self._server.stdout.readline():
            self._server.stdout.readline()
            message = json.loads(self._server.stdout.read(int(header.split()[1])))
            result = message.get("params", {})
            if result.get("version") == self._version:
                return [found for found in result["diagnostics"] if found["severity"] == ERROR]
            # clangd reports a mistake in its configuration and carries on.
            if result.get("diagnostics"):
                raise SystemExit(f"clangd: {result}")
        raise SystemExit(f"clangd exited with {self._server.wait()}")

    def close(self) -> None:
        self._send("shutdown", {}, id=1)
        self._send("exit", {})
        self._server.communicate()

    def _send(self, method: str, params: dict[str, Any], **more: int) -> None:
        assert self._server.stdin
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
        self._server.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self._server.stdin.flush()


def command_for(path: str, database: Database) -> list[str]:
    # DOCUMENT is named like C++.
    language = ["-xc"] if path.endswith(".c") else []
    return database.commands[path] + database.precompiled[path] + language


def check(paths: Iterator[str], database: Database) -> str:
    """The findings in the files, one a line. It is fastest if they are sorted by command_for."""
    findings = ""
    server = None
    for path in paths:
        passed = cache_folder() / "tidy" / cache_key(path, database)
        if passed.exists():
            continue
        if server is None or server.command != command_for(path, database):
            if server:
                server.close()
            server = Clangd(command_for(path, database))
        errors = server.errors_in((ROOT / path).read_text())
        for error in errors:
            line = error["range"]["start"]["line"]
            findings += f"{path}:{line}: {error['message']} [{error.get('code')}]\n"
        if not errors:
            passed.parent.mkdir(parents=True, exist_ok=True)
            passed.touch()
    if server:
        server.close()
    return findings
