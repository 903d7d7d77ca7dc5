"""The C++ rules of this repository: the native ones, with a precompiled header and the layering check.

Parsing the standard library and Abseil takes longer than compiling most of our files, so each file
starts from a precompiled header. A target that depends on //hlo/ir gets the IR's headers in it too.
"""

load("@bazel_tools//tools/cpp:toolchain_utils.bzl", "find_cpp_toolchain", "use_cpp_toolchain")

# The time of a test goes into the code under test, so test code is not optimized.
TEST_COPTS = ["-O0"]

def _precompiled_header_impl(ctx):
    toolchain = find_cpp_toolchain(ctx)
    features = cc_common.configure_features(ctx = ctx, cc_toolchain = toolchain)
    flags = cc_common.get_memory_inefficient_command_line(
        feature_configuration = features,
        action_name = "c++-compile",
        variables = cc_common.create_compile_variables(
            cc_toolchain = toolchain,
            feature_configuration = features,
            user_compile_flags = ctx.fragments.cpp.copts + ctx.fragments.cpp.cxxopts + ctx.attr.copts,
            use_pic = True,
        ),
    )

    # Clang records each header's absolute path. Through /proc/self/cwd, that suits every sandbox.
    context = cc_common.merge_cc_infos(cc_infos = [dep[CcInfo] for dep in ctx.attr.deps]).compilation_context
    output = ctx.actions.declare_file(ctx.label.name + ".pch")
    ctx.actions.run(
        executable = toolchain.compiler_executable,
        env = {"PWD": "/proc/self/cwd"},
        inputs = context.headers,
        arguments = flags + ["-iquote" + folder for folder in context.quote_includes.to_list()] + ["-include" + header for header in ctx.attr.headers] + [
            # These two match what the layering check adds to each compile.
            "-fmodules-strict-decluse",
            "-Xclang=-fno-cxx-modules",
            "-fpch-instantiate-templates",
            "-Xclang=-fno-pch-timestamp",
            "-c",
            "-xc++-header",
            toolchain.built_in_include_directories[0] + "/include/absl/base/no_destructor.h",
            "-o",
            output.path,
        ],
        outputs = [output],
        mnemonic = "CppPrecompile",
    )
    return [
        DefaultInfo(files = depset([output])),
        CcInfo(compilation_context = cc_common.create_compilation_context(headers = depset([output], transitive = [context.headers]))),
        platform_common.TemplateVariableInfo({"PCH": output.path}),
    ]

precompiled_header = rule(
    _precompiled_header_impl,
    attrs = {
        "copts": attr.string_list(),
        "deps": attr.label_list(providers = [CcInfo]),
        "headers": attr.string_list(),
        "_cc_toolchain": attr.label(default = "@bazel_tools//tools/cpp:current_cc_toolchain"),
    },
    fragments = ["cpp"],
    toolchains = use_cpp_toolchain(),
)

def _declare(native_rule, pch = None, copts = [], deps = [], **kwargs):
    """`pch` names a precompiled header of //bazel, for a target that the usual one does not suit."""
    pch = pch or ("test" if kwargs.get("testonly") else "hlo" if "//hlo/ir" in deps else "base")
    native_rule(
        copts = ["-fPIC", "-include-pch", "$(PCH)", "-fmodule-file-deps"] + (TEST_COPTS if pch == "test" else []) + copts,
        deps = deps + ["//bazel:" + pch],
        features = ["layering_check"],
        toolchains = ["//bazel:" + pch],
        **kwargs
    )

def cc_library(**kwargs):
    _declare(native.cc_library, **kwargs)

def cc_binary(**kwargs):
    _declare(native.cc_binary, **kwargs)

def cc_test(**kwargs):
    _declare(native.cc_test, testonly = True, **kwargs)
