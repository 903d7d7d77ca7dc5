"""External repositories: the toolchain environment and stubs for Bazel's implicit downloads."""

def _stub_impl(ctx):
    ctx.file("WORKSPACE", "")
    ctx.file("BUILD.bazel", "")
    for path, text in ctx.attr.files.items():
        ctx.file(path, text)

_stub = repository_rule(_stub_impl, attrs = {"files": attr.string_dict()})

# The toolchain's headers that the layering check lets any target include. Each compile reads the
# whole list, so it has only the folders that hlokit includes from.
_HEADERS = [
    "include/*.h",
    "include/absl/*/*.h",
    "include/catch2/{,generators/,matchers/}*.hpp",
    "include/google/protobuf/{,io/,json/}*.{h,inc}",
    "include/{llvm,llvm/*,llvm/*/*}/*.h",
    "include/mlir/{AsmParser,Dialect/LLVMIR,IR,Target/LLVMIR,Target/LLVMIR/Dialect/*}/*.h",
    "lib/clang/*/include/{float,inttypes,limits,std*,sanitizer/*}.h",
    "lib/gcc/*/*/include/c++/*",
    "targets/*/include/*.h",
    "*/sysroot/usr/include/{*,sys/*,linux/perf_event}.h",
]

def _write_module_map(ctx, prefix):
    result = ctx.execute(["bash", "-c", "find %s -maxdepth 0 -type f" % " ".join(_HEADERS)], working_directory = prefix)
    lines = ['textual header "%s/%s"' % (prefix, path) for path in result.stdout.splitlines()]
    ctx.file("module.modulemap", "\n".join(['module "crosstool" [system] {'] + lines + ["}"]))

def _env_impl(ctx):
    prefix = ctx.getenv("HLOKIT_TOOLCHAIN")
    if not prefix:
        fail("HLOKIT_TOOLCHAIN is not set: run Bazel through tools/bazel")
    for tool in ["protoc", "ptxas", "nvdisasm", "python3", "valgrind"]:
        ctx.symlink(prefix + "/bin/" + tool, "bin/" + tool)
    ctx.symlink(prefix + "/libexec/llvm/FileCheck", "bin/FileCheck")
    ctx.symlink(prefix + "/nvvm/libdevice/libdevice.10.bc", "libdevice.10.bc")

    # NVIDIA's archive initializes itself through .ctors, which lld does not run.
    result = ctx.execute([
        prefix + "/bin/llvm-objcopy",
        "--rename-section=.ctors=.init_array",
        "--rename-section=.dtors=.fini_array",
        prefix + "/lib/libnvptxcompiler_static.a",
        "libnvptxcompiler.a",
    ])
    if result.return_code:
        fail(result.stderr)

    _write_module_map(ctx, prefix)
    libs = sorted([f.basename for f in ctx.path(prefix + "/lib").readdir()])

    def link(start, end, skip = []):
        return repr(["-l:" + f for f in libs if f.startswith(start) and f.endswith(end) and not [s for s in skip if s in f]])

    ctx.template("BUILD.bazel", Label("//bazel:env.BUILD.tpl"), {
        "%{prefix}": prefix,
        "%{absl}": link("libabsl_", ".so"),
        "%{llvm}": link("libLLVM", ".a", ["TableGen", "Fuzz"]),
        "%{mlir}": link("libMLIR", ".a", ["TableGen", "Tblgen", "CAPI", "Test", "MlirOptMain"]),
    })

_env = repository_rule(_env_impl)

def hlokit_repositories():
    """Declares @hlokit_env: the compiler and libraries that tools/toolchain installed."""
    _env(name = "hlokit_env")
    native.register_toolchains("@hlokit_env//:toolchain")

def _noop(*names):
    return "".join(["def %s(**kwargs):\n    pass\n" % n for n in names])

def hlokit_offline_stubs():
    """Shadows repositories that Bazel's built-in WORKSPACE suffix would download."""
    _stub(name = "bazel_skylib", files = {"bzl_library.bzl": _noop("bzl_library")})
    _stub(name = "rules_cc", files = {
        "cc/BUILD.bazel": "",
        "cc/defs.bzl": _noop("cc_library"),
    })
    _stub(name = "rules_python", files = {
        "python/BUILD.bazel": "",
        "python/defs.bzl": _noop("py_binary", "py_library", "py_test"),
    })
