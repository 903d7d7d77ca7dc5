#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>

#include "absl/container/flat_hash_set.h"
#include "hlo/ir/op_table.h"
#include "hlo/text/printer.h"
#include "tests/random/random_module.h"
#include "tests/random/trial.h"
#include "tests/support/value_of.h"

namespace hlokit::random {
namespace {

TEST_CASE("The passes keep the results of random modules, and their plans keep the budgets") {
  for (uint64_t seed = 0; seed < 300; ++seed) {
    CAPTURE(seed);
    const std::unique_ptr<Module> module = RandomModule(seed);
    CHECK(ValueOf(Trial::Of(*module)).CheckHlo() == absl::OkStatus());
  }
}

TEST_CASE("Random modules have every op and every type") {
  absl::flat_hash_set<Op> ops;
  absl::flat_hash_set<ElementType> types;
  for (uint64_t seed = 0; seed < 2500; ++seed) {
    const std::unique_ptr<Module> module = RandomModule(seed);
    for (const Computation* computation : module->computations()) {
      for (const Instruction* instruction : computation->instructions()) {
        ops.insert(instruction->op());
        types.insert(instruction->shape().type());
      }
    }
  }
  for (const OpInfo& info : OpTable()) {
    CAPTURE(info.name);
    CHECK(ops.contains(info.op) == (info.op != Op::kUnknown));
  }
  for (const ElementType type : ArrayElementTypes()) {
    CAPTURE(ElementTypeName(type));
    CHECK(types.contains(type));
  }
}

TEST_CASE("A seed always gives the same module") {
  CHECK(PrintModule(*RandomModule(5)) == PrintModule(*RandomModule(5)));
}

// A pass that makes one mistake wherever it can.
template <void (*kMistake)(Instruction&)>
absl::StatusOr<bool> Mistaken(Module& module, const PassOptions&, std::vector<Remark>&) {
  for (const Computation* computation : module.computations()) {
    for (Instruction* instruction : computation->instructions()) kMistake(*instruction);
  }
  return true;
}

void ShiftsWithoutSign(Instruction& shift) {
  if (shift.op() != Op::kShiftRightArithmetic) return;
  shift.Become(Op::kShiftRightLogical, std::array{shift.operand(0), shift.operand(1)});
}

void ForgetsLayouts(Instruction& bitcast) {
  if (bitcast.op() != Op::kBitcast || bitcast.shape().type() != bitcast.operand(0)->shape().type())
    return;
  bitcast.Become(Op::kReshape, std::array{bitcast.operand(0)});
}

void ForgetsReversal(Instruction& convolution) {
  if (convolution.op() != Op::kConvolution) return;
  std::vector<WindowDim> window(convolution.window().begin(), convolution.window().end());
  for (WindowDim& dim : window) dim.reversed = false;
  convolution.Set(Attr::kWindow, window);
}

void TakesNanAsEqual(Instruction& compare) {
  if (compare.op() != Op::kCompare || !IsFloat(compare.operand(0)->shape().type())) return;
  compare.Set(Attr::kType, std::string("TOTALORDER"));
}

TEST_CASE("A planted mistake in a pass is caught") {
  constexpr Pass::When kWhen = Pass::When::kAlways;
  const Pass pass = GENERATE(Pass{"shift", "", kWhen, Mistaken<ShiftsWithoutSign>},
                             Pass{"bitcast", "", kWhen, Mistaken<ForgetsLayouts>},
                             Pass{"reversal", "", kWhen, Mistaken<ForgetsReversal>},
                             Pass{"nan", "", kWhen, Mistaken<TakesNanAsEqual>});
  CAPTURE(pass.name);
  absl::Status status;
  for (uint64_t seed = 0; seed < 1000 && status.ok(); ++seed) {
    const std::unique_ptr<Module> module = RandomModule(seed);
    status = ValueOf(Trial::Of(*module)).CheckPasses(std::array{&pass});
  }
  CHECK(status.message().starts_with("results differ after"));
}

}  // namespace
}  // namespace hlokit::random
