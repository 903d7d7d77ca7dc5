#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>

#include "absl/strings/str_replace.h"
#include "tests/random/host_trial.h"
#include "tests/random/random_module.h"
#include "tests/runtime/assemble.h"
#include "tests/support/inputs.h"
#include "tests/support/value_of.h"

namespace hlokit::random {
namespace {

TEST_CASE("Random modules give the interpreter's results on Host") {
  for (uint64_t seed = 1000; seed < 1100; ++seed) {
    CAPTURE(seed);
    CHECK(CheckEverything(*RandomModule(seed)) == absl::OkStatus());
  }
}

TEST_CASE("The modules that once failed pass") {
  for (const std::string& file : HloFilesIn("testdata/random")) {
    CAPTURE(file);
    CHECK(CheckEverything(*ParseFileOrFail(file)) == absl::OkStatus());
  }
}

TEST_CASE("A planted miscompile is caught") {
  const auto [from, to] = GENERATE(table<std::string_view, std::string_view>({
      {" = sext ", " = zext "},
      {"fcmp oeq", "fcmp ueq"},
      {"llvm.smax.", "llvm.umax."},
      {"call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)", ""},
  }));
  CAPTURE(from);
  absl::Status status;
  for (uint64_t seed = 1; seed < 400 && status.ok(); ++seed) {
    const std::unique_ptr<Module> module = RandomModule(seed);
    const Trial trial = ValueOf(Trial::Of(*module));
    CompileOptions options = HostOptionsOf(trial);
    options.single_unit = true;
    options.kernels.llvm_text = true;
    Compilation compiled = ValueOf(Compile(module->Clone(), options));
    if (absl::StrReplaceAll({{from, to}}, &compiled.llvm_text) == 0) continue;
    compiled.executable.units.at(0).bitcode = Assemble(compiled.llvm_text);
    status = CheckOnHost(trial, compiled.executable);
  }
  INFO(status);
  CHECK(status.message().substr(0, status.message().find('\n')).ends_with("on Host"));
}

}  // namespace
}  // namespace hlokit::random
