load("@bazel_tools//tools/cpp:unix_cc_toolchain_config.bzl", "cc_toolchain_config")

package(default_visibility = ["//visibility:public"])

P = "%{prefix}"

exports_files(glob(["bin/*"]) + ["libdevice.10.bc"])

filegroup(name = "none")

cc_toolchain_config(
    name = "config",
    abi_libc_version = "local",
    abi_version = "local",
    compile_flags = ["-O1", "-DNDEBUG", "-fno-omit-frame-pointer", "-Wall", "-Wextra", "-Wno-missing-field-initializers", "-Werror", "-idirafter", P + "/targets/x86_64-linux/include"],
    compiler = "clang",
    coverage_compile_flags = ["-fprofile-instr-generate", "-fcoverage-mapping"],
    coverage_link_flags = ["-fprofile-instr-generate"],
    cpu = "k8",
    # A precompiled header names its sources by the second. An object depends on them through it.
    cxx_builtin_include_directories = [P, "/proc/self/cwd"],
    cxx_flags = ["-std=c++20"],
    dbg_compile_flags = ["-O0", "-g"],
    # The layering check needs module maps, but no header is compiled as a module.
    extra_flags_per_feature = {"use_module_maps": ["-Xclang=-fno-cxx-modules"]},
    host_system_name = "local",
    link_flags = ["--driver-mode=g++", "-fuse-ld=lld", "-Wl,--as-needed", "-Wl,--gc-sections", "-L" + P + "/lib", "-Wl,-rpath," + P + "/lib"],
    opt_compile_flags = ["-O2", "-ffunction-sections", "-fdata-sections"],
    supports_start_end_lib = True,
    target_libc = "local",
    target_system_name = "local",
    tool_paths = {k: P + "/bin/" + v for k, v in {
        "ar": "llvm-ar", "cpp": "clang-cpp", "dwp": "llvm-dwp", "gcc": "clang", "gcov": "llvm-profdata",
        "ld": "ld.lld", "llvm-cov": "llvm-cov", "nm": "llvm-nm", "objcopy": "llvm-objcopy",
        "objdump": "llvm-objdump", "strip": "llvm-strip",
    }.items()},
    toolchain_identifier = "env-clang",
)

cc_toolchain(
    name = "cc",
    all_files = ":none",
    compiler_files = ":none",
    dwp_files = ":none",
    linker_files = ":none",
    module_map = "module.modulemap",
    objcopy_files = ":none",
    strip_files = ":none",
    supports_param_files = True,
    toolchain_config = ":config",
)

toolchain(name = "toolchain", toolchain = ":cc", toolchain_type = "@bazel_tools//tools/cpp:toolchain_type")

cc_library(name = "absl", linkopts = %{absl})

cc_library(name = "protobuf", defines = ["PROTOBUF_USE_DLLS"], linkopts = ["-lprotobuf", "-lutf8_validity"], deps = [":absl"])

cc_library(name = "catch2", linkopts = ["-lCatch2"])

cc_library(name = "catch2_main", linkopts = ["-lCatch2Main"], deps = [":catch2"])

cc_library(name = "llvm", linkopts = %{llvm} + ["-lz", "-lzstd"])

cc_library(name = "mlir", linkopts = %{mlir}, deps = [":llvm"])

cc_library(name = "nvptxcompiler", srcs = ["libnvptxcompiler.a"])

# The static library, so that only the formats that are read get linked. The shared one needs ICU.
cc_library(name = "libarchive", linkopts = ["-l:libarchive.a", "-l:libbz2.a", "-l:liblzma.so.5", "-lcrypto", "-liconv", "-lz", "-lzstd"])
