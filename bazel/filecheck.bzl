"""Tests whose commands and expectations are comments in an HLO file."""

_TOOLS = [
    "//tools:compile_time_gate",
    "//tools:hlo-opt",
    "//tools:hlo_doctor",
    "//tools:hlo_reduce",
    "//tools:run_hlo_module",
    "@hlokit_env//:bin/FileCheck",
    "@hlokit_env//:bin/nvdisasm",
    "@hlokit_env//:bin/ptxas",
    "@hlokit_env//:bin/valgrind",
]

def filecheck_tests(name, srcs, data = [], env = {}, size = "small"):
    """Declares a test of the `// RUN:` lines of each file. run_lines.sh says what they may use.

    Args:
      name: a test suite of them all.
      srcs: the files. `a.hlo` becomes the test `a_test`.
      data: what else the commands read.
      env: variables for the commands, in which $(rootpath) is expanded.
      size: that of each test.
    """
    tests = [src.removesuffix(".hlo") + "_test" for src in srcs]
    for test, src in zip(tests, srcs):
        native.sh_test(
            name = test,
            size = size,
            srcs = ["//bazel:run_lines.sh"],
            args = ["$(rootpath %s)" % file for file in [src] + _TOOLS],
            data = [src] + _TOOLS + data,
            env = env,
        )
    native.test_suite(name = name, tests = tests)
