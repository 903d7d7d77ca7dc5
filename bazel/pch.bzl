"""A precompiled header of toolchain-environment headers, built with the current configuration's flags."""

load("@bazel_tools//tools/cpp:toolchain_utils.bzl", "find_cpp_toolchain", "use_cpp_toolchain")

def _cc_pch_impl(ctx):
    cc = find_cpp_toolchain(ctx)
    features = cc_common.configure_features(ctx = ctx, cc_toolchain = cc)
    flags = cc_common.get_memory_inefficient_command_line(
        feature_configuration = features,
        action_name = "c++-compile",
        variables = cc_common.create_compile_variables(
            cc_toolchain = cc,
            feature_configuration = features,
            user_compile_flags = ctx.fragments.cpp.copts + ctx.fragments.cpp.cxxopts,
            use_pic = True,
        ),
    )

    # Every input has an absolute path outside the sandbox, so the result is valid in any sandbox.
    paths = [cc.built_in_include_directories[0] + "/include/" + h for h in ctx.attr.headers]
    out = ctx.actions.declare_file(ctx.label.name + ".pch")
    ctx.actions.run(
        executable = cc.compiler_executable,
        arguments = flags + ["-include" + p for p in paths[:-1]] +
                    ["-c", "-fpch-instantiate-templates", "-xc++-header", paths[-1], "-o", out.path],
        outputs = [out],
        mnemonic = "CppPch",
    )
    return DefaultInfo(files = depset([out]))

cc_pch = rule(
    _cc_pch_impl,
    attrs = {
        "headers": attr.string_list(doc = "The last one must not be included by the others."),
        "_cc_toolchain": attr.label(default = "@bazel_tools//tools/cpp:current_cc_toolchain"),
    },
    fragments = ["cpp"],
    toolchains = use_cpp_toolchain(),
)
