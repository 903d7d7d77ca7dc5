#include "hlo/eval/rounding.h"

#include <cfenv>
#include <cmath>

#include "hlo/analysis/scan.h"
#include "hlo/eval/data_movement.h"
#include "hlo/ir/op_table.h"

namespace hlokit::eval {
namespace {

bool IsSolver(Op op) {
  return op == Op::kCholesky || op == Op::kTriangularSolve || op == Op::kFft ||
         op == Op::kBatchNormGrad || op == Op::kBatchNormInference || op == Op::kBatchNormTraining;
}

bool HasFreeRounding(const Instruction& instruction) {
  const Op op = instruction.op();
  if (op == Op::kScan) return ScanParts(instruction).IsFloatSum();
  if (!IsElementwise(op))
    return HasTrait(op, Trait::kFold) || IsSolver(op) || op == Op::kScatter ||
           op == Op::kSelectAndScatter || op == Op::kRaggedDot || op == Op::kScaledDot;
  if (IsComplex(instruction.operand(0)->shape().type())) return op != Op::kConvert;
  return op == Op::kPower || op == Op::kAtan2 ||
         (op != Op::kSqrt && InfoOf(op).Allows(Attr::kResultAccuracy));
}

}  // namespace

RoundingScope::RoundingScope(std::optional<int> mode) {
  if (!mode) return;
  previous_ = std::fegetround();
  std::fesetround(*mode);
}

RoundingScope::~RoundingScope() {
  if (previous_) std::fesetround(*previous_);
}

std::optional<int> RoundingTrial::ModeFor(const Instruction& instruction) {
  constexpr int kModes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD};
  if (number_ <= 0 || !HasFreeRounding(instruction)) return std::nullopt;
  return kModes[number_ <= std::ssize(kModes) ? number_ - 1 : random_.Below(std::ssize(kModes))];
}

void RoundingTrial::PerturbOperands(const Instruction& instruction, Value& operands) {
  if (number_ <= 0 || !IsSolver(instruction.op())) return;
  for (Leaf& operand : operands) {
    const ElementType type = ComponentType(operand->type());
    if (BitWidth(type) < 32) continue;
    Literal parts =
        Reshape(*operand, Shape::Array(type, Dims{std::ssize(operand->bytes()) / ByteWidth(type)}));
    for (int64_t i = 0; i < parts.size(); ++i) {
      if (std::isnormal(parts.GetFloat(i))) parts.SetBits(i, parts.GetBits(i) ^ random_.Below(4));
    }
    operand = Leaf(Reshape(parts, operand->shape()));
  }
}

}  // namespace hlokit::eval
