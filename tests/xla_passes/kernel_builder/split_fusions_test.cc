#include "xla_passes/splitting/split_fusions.h"

#include <catch2/catch_test_macros.hpp>

#include "absl/strings/str_cat.h"
#include "hlo/data/compare.h"
#include "hlo/data/random_arguments.h"
#include "hlo/eval/interpreter.h"
#include "hlo/text/printer.h"
#include "tests/random/random_module.h"
#include "tests/support/inputs.h"
#include "tests/xla_passes/kernel_builder/plan_text.h"
#include "xla_passes/kernel_builder/planner.h"

namespace hlokit {
namespace {

// Splits, and checks that the printed module reads back and computes the same.
std::unique_ptr<Module> Split(std::string_view text, const PlanOptions& options,
                              bool* changed = nullptr) {
  const std::unique_ptr<Module> module = ParseFusion(text);
  const std::vector<Literal> arguments = *RandomArguments(*module, 1);
  const std::vector<Literal> before = *Interpret(*module, arguments);
  std::vector<Remark> remarks;
  const bool did_change = *SplitFusions(*module, options, remarks);
  if (changed != nullptr) *changed = did_change;
  std::unique_ptr<Module> split = ParseOrFail(PrintModule(*module));
  CHECK(DescribeMismatch(before, *Interpret(*split, arguments), Tolerance::Exact())
            .value_or("none") == "none");
  return split;
}

std::vector<const Instruction*> Fusions(const Module& module) {
  std::vector<const Instruction*> fusions;
  for (const Instruction* instruction : module.entry()->instructions()) {
    if (instruction->op() == Op::kFusion) fusions.push_back(instruction);
  }
  return fusions;
}

std::string Stencil(int steps) {
  return absl::StrCat("body {\n x0 = s32[8192] parameter(0)\n zero = s32[] constant(0)\n",
                      Repeat(steps,
                             "t$1 = s32[8191] slice(x$0), slice={[1:8192]}  n$1 = s32[8192] "
                             "pad(t$1, zero), padding=0_1  x$1 = s32[8192] add(x$0, n$1)"),
                      "}");
}

TEST_CASE("The pieces are the planner's kernels, and need no more cuts") {
  const std::unique_ptr<Module> module = Split(Stencil(64), {});
  CHECK(Fusions(*module).size() == PlanOrFail(Stencil(64)).kernels.size());
  CHECK(Fusions(*module).size() > 1);
  for (const Instruction* piece : Fusions(*module)) {
    CHECK(PlanFusion(*piece, {})->kernels.size() == 1);
  }
}

TEST_CASE("A healthy fusion is left alone") {
  bool changed = true;
  Split(Stencil(3), {}, &changed);
  CHECK_FALSE(changed);
}

TEST_CASE("XLA shares nothing between call sites, so it gets smaller pieces") {
  CHECK(Fusions(*Split(Stencil(64), {.split_for = SplitFor::kXla})).size() >
        2 * Fusions(*Split(Stencil(64), {})).size());
}

TEST_CASE("Splitting keeps the results of random fusions") {
  int changes = 0;
  for (uint64_t seed = 0; seed < 300; ++seed) {
    CAPTURE(seed);
    bool changed = false;
    Split(random::RandomFusion(seed, 16), {.max_code_growth = 1, .max_recompute = 1}, &changed);
    changes += changed ? 1 : 0;
  }
  CHECK(changes > 50);
}

}  // namespace
}  // namespace hlokit
