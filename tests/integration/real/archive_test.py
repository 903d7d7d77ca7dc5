"""The archive, away from where it was built."""

from __future__ import annotations

import re
from pathlib import Path

from benchmarks.harness import REPOSITORY, toolchain
from tests.integration.real.support import REPRODUCER, UNPACKED, FolderTest, examples, run

LIBRARIES = [UNPACKED / "lib/libhlokit.so", UNPACKED / "lib/libhlokit_passes.so"]
TOOLS = sorted((UNPACKED / "bin").iterdir())

WORKSPACE = f"""
local_repository(name = "hlokit", path = "{UNPACKED}")
local_repository(name = "toolchain", path = "{REPOSITORY}")
load("@toolchain//bazel:repos.bzl", "hlokit_offline_stubs", "hlokit_repositories")
hlokit_offline_stubs()
hlokit_repositories()
"""

BUILD = """
load("@hlokit//bazel:gate.bzl", "compile_time_gate_tests")
compile_time_gate_tests("gate", ["stencil.hlo"], "costs.baseline", flags = ["--notime"])
"""


def exports(*binaries: Path) -> set[str]:
    flags = ["--dynamic", "--defined-only", "--just-symbol-name"]
    nm = toolchain() / "bin/llvm-nm"
    return {name for binary in binaries for name in run(nm, *flags, binary).split()}


class Archive(FolderTest):
    def test_the_manuals_commands_run_a_reproducer_in_an_empty_environment(self) -> None:
        build_and_unpack, use = examples("linking.md", "The archive")
        self.assertIn(f"bazel-bin/{UNPACKED.name}.tar.gz", build_and_unpack)
        self.assertIn(REPRODUCER, use)
        self.assertIn("results match", run("/bin/sh", "-ec", use, env={}, cwd=UNPACKED.parent))

    def test_it_has_every_tool(self) -> None:
        mains = (REPOSITORY / "tools").glob("*_main.cc")
        self.assertEqual(
            sorted(tool.name.replace("-", "_") for tool in TOOLS),
            sorted(main.name.removesuffix("_main.cc") for main in mains),
        )
        for tool in TOOLS:
            self.assertIn(tool.name, run(tool, "--help", env={}))

    def test_a_workspace_gates_with_it(self) -> None:
        workspace = self.write("app/WORKSPACE", WORKSPACE).parent
        self.write("app/.bazelrc", (REPOSITORY / ".bazelrc").read_text())
        self.write("app/BUILD", BUILD)
        self.write("app/stencil.hlo", (REPOSITORY / REPRODUCER).read_text())
        baseline = self.write("app/costs.baseline", "")
        self.bazel(workspace, "run", "//:gate.update")
        self.assertIn("PASSED", self.bazel(workspace, "test", "//:gate"))
        baseline.write_text(re.sub(r"(plan +work +)\d+", r"\g<1>1", baseline.read_text()))
        with self.assertRaisesRegex(AssertionError, "worse"):
            self.bazel(workspace, "test", "--test_output=errors", "//:gate")

    def test_nothing_is_loaded_from_the_toolchain(self) -> None:
        for binary in [*TOOLS, *LIBRARIES]:
            with self.subTest(binary.name):
                listing = run("/lib64/ld-linux-x86-64.so.2", "--list", binary, env={})
                for path in re.findall(r"=> (\S+)", listing):
                    self.assertRegex(path, rf"^({re.escape(str(UNPACKED))}|/lib|/usr/lib)")

    def test_only_the_api_is_exported(self) -> None:
        declared = re.findall(r"\b(hlokit_\w+)\(", (UNPACKED / "include/hlokit.h").read_text())
        with_tools, without = map(exports, LIBRARIES)
        self.assertEqual((with_tools, without), ({*declared, "hlokit_run_tool"}, set(declared)))

    def test_the_passes_come_without_llvm(self) -> None:
        """Our own messages name LLVM too, so this looks for one of LLVM's."""
        with_emitters, without = (b"LLVM ERROR" in library.read_bytes() for library in LIBRARIES)
        self.assertEqual((with_emitters, without), (True, False))

    def test_its_libraries_cannot_bind_to_a_hosts(self) -> None:
        """Only the names of symbol versions are left as they were."""
        ours = exports(*UNPACKED.glob("lib/libhlok_*"))
        self.assertGreater(len(ours), 5000)
        harmless = re.compile(r"hlok|[A-Z]+_[\w.]*$|[A-Z]+_[\w.]*@@")
        self.assertEqual({name for name in ours if not harmless.match(name)}, set())

    def test_it_holds_llvm_once(self) -> None:
        files = [*TOOLS, *(UNPACKED / "lib").iterdir()]
        self.assertEqual(
            [f.name for f in files if b"nvptx64-nvidia" in f.read_bytes()], ["libhlokit.so"]
        )

    def test_the_libraries_need_no_later_runtime_than_the_manual_says(self) -> None:
        listing = run(toolchain() / "bin/llvm-nm", "-Du", *UNPACKED.glob("lib/*.so*"))
        needs = re.findall(r"(\w+)@GLIBC_([\d.]+)", listing)
        self.assertGreater(len(needs), 100)
        for symbol, version in needs:
            self.assertLessEqual(tuple(map(int, version.split("."))), (2, 34), symbol)

    def test_the_manuals_c_program(self) -> None:
        source, commands = examples("linking.md", "The C API")
        self.write("split.c", source)
        (self.folder / UNPACKED.name).symlink_to(UNPACKED)
        compiler = self.write("bin/cc", f'#!/bin/sh\nexec {toolchain()}/bin/clang -Werror "$@"')
        compiler.chmod(0o755)
        environment = {"PATH": f"{compiler.parent}:/usr/bin:/bin"}
        printed = run("/bin/sh", "-ec", commands, cwd=self.folder, env=environment)
        self.assertGreater(printed.count(" fusion("), 1)
