#include "tests/runtime/test_kernel.h"

#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "catch2/catch_test_macros.hpp"
#include "support/status_macros.h"
#include "tests/runtime/assemble.h"

namespace hlokit {
namespace {

std::string Expand(std::string_view body) {
  std::string text = absl::StrReplaceAll(
      body, {{"BARRIER", "call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)"}});
  for (size_t at = text.find("AT("); at != std::string::npos; at = text.find("AT(", at)) {
    const size_t end = text.find(')', at);
    const std::vector<std::string> x = absl::StrSplit(text.substr(at + 3, end - at - 3), ", ");
    text.replace(at, end + 1 - at,
                 absl::StrCat(x[0], " = getelementptr ", x[1], ", ptr ", x[2], ", i32 ", x[3]));
  }
  return text;
}

}  // namespace

Executable TestKernel::Build() const {
  Executable executable = {.name = "test"};
  LaunchStep launch = {.label = "label"};
  std::string parameters;
  for (int i = 0; const auto& [contents, access, offset] : arguments) {
    const BufferSlice slice = {i, offset, contents.shape().byte_size()};
    executable.allocations.push_back({.bytes = offset + slice.bytes});
    executable.parameters.push_back({contents.shape(), slice});
    launch.arguments.push_back({slice, access});
    absl::StrAppend(&parameters, i == 0 ? "" : ", ", "ptr noalias %a", i);
    ++i;
  }
  executable.results = executable.parameters;
  executable.steps.push_back({std::move(launch)});
  executable.kernels.push_back({.name = "k", .blocks = blocks, .threads_per_block = threads});
  executable.units.push_back(
      {.bitcode =
           Assemble(absl::StrCat(Expand(globals), "\ndefine ptx_kernel void @k(", parameters, R"() {
    entry:
      %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
      %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
      %block_size = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
      %block_start = mul i32 %block, %block_size
      %i = add i32 %block_start, %tid
      )",
                                 Expand(body), "\nret void\n}"))});
  return executable;
}

absl::StatusOr<std::vector<Literal>> TestKernel::Run(HostOptions options) const {
  return Run(Build(), options);
}

absl::StatusOr<std::vector<Literal>> TestKernel::Run(Executable executable,
                                                     HostOptions options) const {
  HLOKIT_ASSIGN_OR_RETURN(const auto loaded,
                          MakeHostPlatform(options)->Load(std::move(executable)));
  std::vector<Literal> literals;
  literals.reserve(arguments.size());
  for (const Argument& argument : arguments) literals.push_back(argument.contents);
  return loaded->Run(literals);
}

std::vector<Literal> TestKernel::RunBothWays() const {
  const Executable executable = Build();
  const auto plain = Run(executable, {.threads = 4});
  REQUIRE(plain.status() == absl::OkStatus());
  const auto checked = Run(executable, {.check_memory = true});
  REQUIRE(checked.status() == absl::OkStatus());
  REQUIRE((*plain == *checked));
  return *plain;
}

}  // namespace hlokit
