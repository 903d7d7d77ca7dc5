#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>
#include <cmath>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "hlo/data/compare.h"
#include "hlo/data/random_arguments.h"
#include "hlo/eval/interpreter.h"
#include "hlo/text/printer.h"
#include "tests/support/inputs.h"
#include "tests/support/value_of.h"
#include "xla_passes/common/bare_fusion.h"
#include "xla_passes/splitting/fence_fusions.h"
#include "xla_passes/splitting/split_fusions.h"
#include "xla_passes/xla_cost/cost.h"

namespace hlokit {
namespace {

using enum XlaMeasure;

std::unique_ptr<Module> Family(std::string_view name) {
  return ParseFileOrFail(absl::StrCat("benchmarks/families/", name, ".hlo"));
}

std::vector<XlaCost> CostsOf(Module& module, XlaVersion version = XlaVersion::kCurrent) {
  WrapBareFusionBody(module);
  std::vector<XlaCost> costs;
  for (const Instruction* fusion : module.entry()->instructions()) {
    if (fusion->op() != Op::kFusion) continue;
    costs.push_back(EstimateXlaCost(*fusion->callee(Attr::kCalls), version).cost);
  }
  return costs;
}

// `step` has $0 for the number of the value before, and $1 for its own.
std::string Chain(std::string_view start, int count, std::string_view step) {
  std::string text(start);
  for (int i = 0; i < count; ++i) absl::StrAppend(&text, "\n", absl::Substitute(step, i, i + 1));
  return text + "\n}";
}

double CopiesOfFirst(std::string_view text) {
  const std::unique_ptr<Module> module = ParseOrFail(text);
  return EstimateXlaCost(*module->entry()).needs[FindOrFail(*module, "x0")->index()].copies;
}

void CheckKeepsResults(const Module& before, const Module& after) {
  const std::vector<Literal> arguments = ValueOf(RandomArguments(before, 1));
  CHECK(DescribeMismatch(ValueOf(Interpret(before, arguments)),
                         ValueOf(Interpret(*ParseOrFail(PrintModule(after)), arguments)),
                         Tolerance::Exact())
            .value_or("none") == "none");
}

TEST_CASE("Equal indices share a copy, unless a branch hides it") {
  constexpr std::string_view kStart = "body { x0 = f32[64] parameter(0)  z = f32[] constant(0)";
  CHECK(CopiesOfFirst(Chain(kStart, 6, "x$1 = f32[64] add(x$0, x$0)")) == 1);
  CHECK(CopiesOfFirst(Chain(kStart, 6,
                            "r$1 = f32[64] reverse(x$0), dimensions={0}  "
                            "x$1 = f32[64] add(x$0, r$1)")) == 2);
  CHECK(CopiesOfFirst(Chain(kStart, 6,
                            "t$1 = f32[63] slice(x$0), slice={[1:64]}  "
                            "n$1 = f32[64] pad(t$1, z), padding=0_1  "
                            "x$1 = f32[64] add(x$0, n$1)")) > 7);
}

TEST_CASE("Each family is healthy, or blows up in its own way") {
  const auto [name, verdict] = GENERATE(table<std::string, std::string>({
      {"chain_128", "healthy"},
      {"diamond_128", "healthy"},
      {"gather_128", "healthy"},
      {"stencil_12", "healthy"},
      {"transpose_128", "healthy"},
      {"wide_128", "healthy"},
      {"butterfly_20", "code"},
      {"pad_32", "code"},
      {"diamond_reshape_32", "emission"},
      {"reshape_12", "index"},
      {"products_12", "work"},
  }));
  CAPTURE(name);
  const XlaCost cost = CostsOf(*Family(name)).at(0);
  CHECK((cost.IsHealthy() ? "healthy" : MeasureName(cost.Worst())) == verdict);
}

TEST_CASE("0.5.0 cannot cope with quaternion products, and today's XLA can") {
  CHECK(CostsOf(*Family("quaternion_12")).at(0).IsHealthy());
  CHECK(CostsOf(*Family("quaternion_12"), XlaVersion::k050).at(0).Worst() == kInlining);
  CHECK_FALSE(CostsOf(*Family("quaternion_12"), XlaVersion::k050).at(0).IsHealthy());
}

TEST_CASE("Of XLA's emitter tests, only those that are slow are flagged") {
  for (const std::string& file : HloFilesIn(CorpusPathOrSkip("fusions"))) {
    CAPTURE(file);
    const std::unique_ptr<Module> module = ParseFileOrFail(file);
    const bool is_slow = absl::StrContains(file, "slow_compile_time");
    CHECK(std::ranges::all_of(CostsOf(*module), &XlaCost::IsHealthy) != is_slow);
    CHECK(std::ranges::all_of(CostsOf(*module, XlaVersion::k050), &XlaCost::IsHealthy) !=
          (is_slow || absl::StrContains(file, "mof_reshapes")));
  }
}

TEST_CASE("A chain of any depth has a finite cost") {
  const std::unique_ptr<Module> module =
      ParseOrFail(Chain("body { x0 = f32[64] parameter(0)  z = f32[] constant(0)", 5000,
                        "t$1 = f32[63] slice(x$0), slice={[1:64]}  "
                        "n$1 = f32[64] pad(t$1, z), padding=0_1  x$1 = f32[64] add(x$0, n$1)"));
  for (const XlaVersion version : {XlaVersion::k050, XlaVersion::kCurrent}) {
    const double severity = CostsOf(*module, version).at(0).Severity();
    CHECK((severity > 1e50 && std::isfinite(severity)));
  }
}

TEST_CASE("Splitting for XLA leaves few pieces, all healthy") {
  const auto [name, steps] = GENERATE(table<std::string, size_t>({
      {"pad_32", 32},
      {"stencil_128", 128},
      {"dynamic_slice_128", 128},
      {"diamond_reshape_32", 32},
      {"reshape_32", 64},
      {"butterfly_20", 20},
  }));
  CAPTURE(name);
  const std::unique_ptr<Module> module = Family(name);
  std::vector<Remark> remarks;
  REQUIRE(ValueOf(SplitFusions(*module, {.split_for = SplitFor::kXla}, remarks)));
  CHECK(std::ranges::all_of(CostsOf(*module), &XlaCost::IsHealthy));
  CHECK(CostsOf(*module).size() <= steps / 4);
  CHECK_FALSE(ValueOf(SplitFusions(*module, {.split_for = SplitFor::kXla}, remarks)));
  if (name != "butterfly_20") CheckKeepsResults(*Family(name), *module);
}

TEST_CASE("A hazardous chain gets barriers, once") {
  const std::string text = GENERATE(
      ReadFileOrFail("testdata/reports/scatter_add_chain_then_sum/module.hlo"),
      Chain(
          "ENTRY main { x0 = f32[30030] parameter(0)", 5,
          "a$1 = f32[6,35,143] reshape(x$0)  b$1 = f32[143,35,6] transpose(a$1), dimensions={2,1,0}"
          "  c$1 = f32[77,26,15] reshape(b$1)  d$1 = f32[15,26,77] transpose(c$1), "
          "dimensions={2,1,0}"
          "  x$1 = f32[30030] reshape(d$1)"));
  const std::unique_ptr<Module> module = ParseOrFail(text);
  CHECK(FindFusionHazards(*module->entry()).chains.size() == 1);
  std::vector<Remark> remarks;
  REQUIRE(FenceFusions(*module, remarks));
  const int64_t barriers =
      std::ranges::count(module->entry()->instructions(), Op::kOptBarrier, &Instruction::op);
  CHECK((barriers >= 1 && barriers <= 4));
  CheckKeepsResults(*ParseOrFail(text), *module);
  CHECK_FALSE(FenceFusions(*module, remarks));
}

TEST_CASE("Healthy programs get no barrier") {
  for (const std::string& file : HloFilesIn(CorpusPathOrSkip("modules"))) {
    CAPTURE(file);
    std::vector<Remark> remarks;
    CHECK_FALSE(FenceFusions(*ParseFileOrFail(file), remarks));
  }
}

}  // namespace
}  // namespace hlokit
