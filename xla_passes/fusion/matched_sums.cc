#include "xla_passes/fusion/matched_sums.h"

#include <string_view>
#include <vector>

#include "hlo/analysis/folds.h"
#include "xla_passes/kernel_builder/summation_order.h"

namespace hlokit {
namespace {

bool TestsFloatsForEquality(const Instruction& instruction) {
  if (instruction.op() != Op::kCompare) return false;
  if (!IsFloat(ComponentType(instruction.operand(0)->shape().type()))) return false;
  const std::string_view direction = instruction.text(Attr::kDirection);
  return direction == "EQ" || direction == "NE";
}

// What a value is computed from.
struct Origin {
  // Null behind a tuple, which is how saved values arrive.
  const Instruction* latest_sum = nullptr;
  bool is_constant = true;
};

Origin OriginOf(const Instruction& instruction, std::span<const Origin> earlier) {
  if (IsFloatSum(instruction)) return {&instruction, false};
  const bool is_unpacked =
      instruction.op() == Op::kGetTupleElement && !IsFloatSum(*instruction.operand(0));
  if (is_unpacked || instruction.op() == Op::kParameter) return {nullptr, false};
  Origin origin;
  for (const Instruction* operand : instruction.operands()) {
    const auto [sum, is_constant] = earlier[operand->index()];
    origin.is_constant &= is_constant;
    if (sum == nullptr) continue;
    if (origin.latest_sum == nullptr || origin.latest_sum->index() < sum->index()) {
      origin.latest_sum = sum;
    }
  }
  return origin;
}

}  // namespace

MatchedSums::MatchedSums(std::span<Computation* const> computations) {
  for (const Computation* computation : computations) Scan(*computation);
}

bool MatchedSums::Contains(const Instruction& instruction) const {
  if (!IsFloatSum(instruction)) return false;
  const Sums& sums = sums_.at(SignatureOf(instruction));
  return sums.is_compared && sums.count > 1;
}

MatchedSums::Signature MatchedSums::SignatureOf(const Instruction& sum) {
  return {sum.op(), sum.shape().byte_size(), StepCount(sum)};
}

void MatchedSums::Scan(const Computation& computation) {
  std::vector<Origin> origins;
  for (const Instruction* instruction : computation.instructions()) {
    origins.push_back(OriginOf(*instruction, origins));
    if (IsFloatSum(*instruction)) ++sums_[SignatureOf(*instruction)].count;
    if (!TestsFloatsForEquality(*instruction)) continue;
    const Origin left = origins[instruction->operand(0)->index()];
    const Origin right = origins[instruction->operand(1)->index()];
    if (left.is_constant || right.is_constant || left.latest_sum == right.latest_sum) continue;
    for (const Instruction* sum : {left.latest_sum, right.latest_sum}) {
      if (sum != nullptr) sums_[SignatureOf(*sum)].is_compared = true;
    }
  }
}

}  // namespace hlokit
