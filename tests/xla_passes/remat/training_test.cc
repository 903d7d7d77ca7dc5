// Training steps on Host, with the guard and with plain CSE in its place.

#include <regex>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "catch2/catch_test_macros.hpp"
#include "catch2/generators/catch_generators.hpp"
#include "emitters/compile/compile.h"
#include "hlo/data/compare.h"
#include "hlo/data/random_arguments.h"
#include "runtime/host/host_platform.h"
#include "tests/support/inputs.h"
#include "tests/support/value_of.h"
#include "tests/xla_passes/remat/guard_check.h"

namespace hlokit {
namespace {

struct Outcome {
  std::vector<Literal> results;
  HighWater measured;
};

// Also checks that the run needed what the plan says.
Outcome Run(const Module& module, std::vector<std::string> disabled) {
  Compilation compilation =
      ValueOf(Compile(module.Clone(), {.pipeline = {.disabled = std::move(disabled)},
                                       .passes = {.plan = kFewestCuts},
                                       .kernels = {.bitcode = true},
                                       .jobs = 1}));
  Outcome outcome;
  const auto loaded = ValueOf(MakeHostPlatform({.threads = 1, .high_water = &outcome.measured})
                                  ->Load(std::move(compilation.executable)));
  outcome.results = ValueOf(loaded->Run(ValueOf(RandomArguments(module, 1))));
  if (compilation.program.CountSteps(ProgramStep::Kind::kLoopBegin) == 0) {
    CHECK(outcome.measured.device_bytes == compilation.buffers.peak.bytes);
  } else {
    // The plan holds a loop's state throughout, though a trip may be done with it for a while.
    CHECK(outcome.measured.device_bytes <= compilation.buffers.peak.bytes);
    CHECK(outcome.measured.device_bytes >= compilation.buffers.peak.bytes * 9 / 10);
  }
  CHECK(outcome.measured.host_bytes == compilation.buffers.host_peak.bytes);
  return outcome;
}

// Returns the guarded outcome, and then the other.
std::pair<HighWater, HighWater> CheckGradients(const Module& module) {
  const Outcome guarded = Run(module, {});
  const Outcome plain = Run(module, {"remat-cse"});
  CHECK(DescribeMismatch(plain.results, guarded.results, {.absolute = 1e-6, .relative = 1e-4})
            .value_or("none") == "none");
  return {guarded.measured, plain.measured};
}

// Replaces whole dimensions, and leaves names and constants alone.
std::string Resized(const std::string& text, std::string_view from, std::string_view to) {
  const std::regex dimension(absl::StrCat(R"(([\[,]))", from, R"((?=[0-9,]*\])(?![0-9]))"));
  return std::regex_replace(text, dimension, absl::StrCat("$01", to));
}

TEST_CASE("our models give the same gradients in less memory") {
  const std::string name =
      GENERATE("accumulating_bare", "convnet_bare", "fp8_loop_bare", "fp8_unrolled_bare",
               "nested_bare", "offload_unrolled_bare", "tied_bare", "torch_checkpoint");
  CAPTURE(name);
  const auto [guarded, plain] =
      CheckGradients(*ParseFileOrFail(absl::StrCat("testdata/remat/", name, ".hlo")));
  CHECK(guarded.device_bytes < plain.device_bytes);
  CHECK((guarded.host_bytes > 0) == name.starts_with("offload"));
}

TEST_CASE("a loop stacks what it offloads on the host") {
  const auto [guarded, plain] =
      CheckGradients(*ParseFileOrFail("testdata/remat/offload_loop_bare.hlo"));
  constexpr int64_t kStackBytes = sizeof(float) * 3 * 64 * 32;
  CHECK(guarded.host_bytes >= kStackBytes);
  CHECK(guarded.device_bytes < kStackBytes);
}

TEST_CASE("so do small versions of the corpus's") {
  const std::string model = GENERATE("mlp", "transformer", "fp8", "offload");
  CAPTURE(model);
  std::string text = ReadFileOrFail(CorpusPathOrSkip(absl::StrCat("remat/", model, "_bare.hlo")));
  for (const auto [from, to] :
       {std::pair("8192", "96"), {"4096", "96"}, {"128", "8"}, {"256", "24"}, {"64", "8"}}) {
    text = Resized(text, from, to);
  }
  const auto [guarded, plain] = CheckGradients(*ParseOrFail(text));
  CHECK(guarded.device_bytes < plain.device_bytes);
}

}  // namespace
}  // namespace hlokit
