#include <string>

#include "absl/strings/match.h"
#include "catch2/catch_test_macros.hpp"
#include "hlo/ir/module.h"
#include "hlo/ir/verifier.h"
#include "hlo/text/printer.h"
#include "tests/support/inputs.h"

namespace hlokit {
namespace {

constexpr std::string_view kCalls = R"(
  HloModule m
  unused { ROOT a = f32[] parameter(0) }
  named { ROOT a = f32[] parameter(0) }
  noisy { a = f32[] parameter(0)  ROOT r = f32[] rng(a, a), distribution=rng_uniform }
  ENTRY main {
    x = f32[] parameter(0)
    dead = f32[] negate(x)
    mentioned = f32[] abs(x)
    before = f32[] sine(x)
    effect = f32[] call(x), to_apply=noisy
    new = f32[] cosine(x), helper={%named, after=mentioned}
    ROOT y = f32[] tanh(x), control-predecessors={before}
  })";

TEST_CASE("only what nothing needs or mentions is dead") {
  const auto module = ParseOrFail(kCalls);
  CHECK(module->entry()->RemoveDeadInstructions() == 1);
  CHECK(module->RemoveDeadComputations() == 1);
  const std::string text = PrintModule(*module);
  CHECK_FALSE(absl::StrContains(text, "dead"));
  CHECK_FALSE(absl::StrContains(text, "unused"));
  CHECK(Verify(*module).ok());
}

TEST_CASE("a clone outlives its original") {
  auto module = ParseOrFail(kCalls);
  const std::string text = PrintModule(*module);
  const auto clone = module->Clone();
  Module other("other");
  other.set_entry(other.AddClone(*module->entry()));
  module.reset();
  CHECK(PrintModule(*clone) == text);
  CHECK(Verify(*clone).ok());
  CHECK(Verify(other).ok());
  CHECK(other.computations().size() == 3);
}

TEST_CASE("new names avoid those that were read") {
  const auto module = ParseOrFail("e { x = f32[] parameter(0)  x.1 = f32[] abs(x) }");
  Computation& entry = *module->entry();
  CHECK(entry.AddParameter(Shape(), "x")->name() == "x.2");
  CHECK(entry.AddParameter(Shape(), "x.1")->name() == "x.3");
  CHECK(entry.AddParameter(Shape(), "1 a/b")->name() == "_1_a_b");
}

TEST_CASE("a chain of 100,000 instructions is sorted without recursion") {
  constexpr int kLength = 100'000;
  Module module("chain");
  Computation& chain = *module.AddComputation("chain");
  module.set_entry(&chain);
  const Shape scalar = Shape::Scalar(ElementType::kF32);
  Instruction* x = chain.AddParameter(scalar);
  Instruction* last = chain.Add(Op::kNegate, scalar, {x});
  chain.set_root(last);
  for (int i = 1; i < kLength; ++i) {
    Instruction* input = chain.Add(Op::kNegate, scalar, {x});
    last->set_operand(0, input);
    last = input;
  }
  CHECK(absl::StrContains(Verify(module).message(), "comes before its input"));
  chain.Sort();
  CHECK(Verify(module).ok());
  CHECK(chain.root()->index() == kLength);
  CHECK(chain.RemoveDeadInstructions() == 0);
}

TEST_CASE("computations that call each other are refused") {
  const auto module = ParseOrFail(R"(
    leaf { ROOT a = f32[] parameter(0) }
    inner { b = f32[] parameter(0)  ROOT c = f32[] call(b), to_apply=leaf }
    ENTRY outer { d = f32[] parameter(0)  ROOT e = f32[] call(d), to_apply=inner })");
  FindOrFail(*module, "c")->Set(Attr::kToApply, module->entry());
  CHECK(absl::StrContains(Verify(*module).message(), "cycle"));
}

TEST_CASE("module attributes have typed views") {
  const auto module = ParseOrFail(R"(
    HloModule m, is_scheduled=true, input_output_alias={ {}: (0, {}, must-alias) }
    ENTRY e { ROOT x = f32[] parameter(0) })");
  CHECK(module->is_scheduled());
  CHECK(module->input_output_aliases() == std::vector<InputOutputAlias>{{.must_alias = true}});
  module->set_is_scheduled(false);
  CHECK_FALSE(absl::StrContains(PrintModule(*module), "is_scheduled"));
}

}  // namespace
}  // namespace hlokit
