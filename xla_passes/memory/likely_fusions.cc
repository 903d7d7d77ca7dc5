#include "xla_passes/memory/likely_fusions.h"

#include <ranges>

#include "hlo/analysis/folds.h"
#include "hlo/analysis/roles.h"
#include "hlo/ir/op_table.h"

namespace hlokit {
namespace {

// Besides these, a fusion is named by the index of its root.
constexpr int kNoFusion = -1;
constexpr int kSeveralFusions = -2;

// What the users that the sweep has seen so far ask of a value.
struct Users {
  int fusion = kNoFusion;
  bool need_it_stored = false;
};

bool IsView(const Instruction& instruction) {
  const Op op = instruction.op();
  return instruction.shape().is_array() &&
         (op == Op::kBitcast || op == Op::kReshape || op == Op::kTranspose);
}

bool FusesOperands(const Instruction& instruction) {
  return RoleOf(instruction) == Role::kKernels &&
         HasTrait(instruction.op(), Trait::kIgnoresLayouts) && !IsContraction(instruction);
}

bool FusesIntoUsers(const Instruction& instruction) {
  const Op op = instruction.op();
  const bool updates = op == Op::kDynamicUpdateSlice || op == Op::kScatter;
  return op == Op::kIota || (FusesOperands(instruction) && !HasSteps(instruction) && !updates);
}

bool IsCheapToRepeat(const Instruction& instruction) {
  if (HasTrait(instruction.op(), Trait::kStaticMove)) return true;
  int64_t bytes = 0;
  for (const Instruction* operand : instruction.operands()) {
    if (operand->op() != Op::kBroadcast) bytes += operand->shape().byte_size();
    if (bytes > instruction.shape().byte_size()) return false;
  }
  return true;
}

}  // namespace

std::vector<bool> LikelyFused(const Computation& computation) {
  std::vector<bool> is_fused(computation.size());
  std::vector<Users> users(computation.size());
  users[computation.root()->index()].need_it_stored = true;
  for (const Instruction* instruction : std::views::reverse(computation.instructions())) {
    const int i = instruction->index();
    // A fused instruction passes the wishes of its users on to its operands.
    Users wishes = users[i];
    if (IsView(*instruction)) {
      is_fused[i] = true;
    } else if (!wishes.need_it_stored && FusesIntoUsers(*instruction)) {
      is_fused[i] = wishes.fusion >= 0 || IsCheapToRepeat(*instruction);
    }
    if (!is_fused[i]) wishes = {.fusion = i, .need_it_stored = !FusesOperands(*instruction)};
    for (const Instruction* operand : instruction->operands()) {
      Users& known = users[operand->index()];
      known.fusion = known.fusion == kNoFusion || known.fusion == wishes.fusion ? wishes.fusion
                                                                                : kSeveralFusions;
      known.need_it_stored |= wishes.need_it_stored;
    }
  }
  return is_fused;
}

}  // namespace hlokit
