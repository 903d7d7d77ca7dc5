#include "hlo/eval/rounding.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "hlo/analysis/folds.h"
#include "hlo/analysis/scan.h"
#include "hlo/eval/convert.h"
#include "hlo/eval/data_movement.h"
#include "hlo/eval/reduction.h"
#include "hlo/ir/op_table.h"

namespace hlokit::eval {
namespace {

// A float of 32 bits or more is taken to be exact if these bits of it are zero.
constexpr uint64_t kLowBits = 0xff;

// This many units of f32 tip the rounding of every narrow sum that another order could tip.
constexpr int64_t kTipping = 64;

bool IsNarrow(ElementType type) { return IsFloat(type) && BitWidth(type) < 32; }

bool IsTranscendental(Op op) {
  return op == Op::kPower || op == Op::kAtan2 ||
         (op != Op::kSqrt && InfoOf(op).Allows(Attr::kResultAccuracy));
}

// Whether a combiner does more with floats than to choose among them.
bool Rounds(const Computation& combiner) {
  return std::ranges::any_of(combiner.instructions(), [](const Instruction* instruction) {
    const Op op = instruction->op();
    const bool is_arithmetic = op == Op::kAdd || op == Op::kMultiply || op == Op::kFma;
    return op == Op::kCall ||
           (is_arithmetic && IsFloat(ComponentType(instruction->shape().type())));
  });
}

// Whether the result depends on the order in which a compiler combines the elements.
bool FoldsInAnyOrder(const Instruction& instruction) {
  const Op op = instruction.op();
  const bool folds = op == Op::kReduce || op == Op::kReduceWindow || op == Op::kScatter ||
                     (op == Op::kScan && instruction.flag(Attr::kIsAssociative));
  return folds && Rounds(*instruction.callee(Attr::kToApply));
}

bool SumsItsOperands(const Instruction& instruction) {
  using enum Op;
  constexpr Op kSumming[] = {kBatchNormGrad, kBatchNormInference, kBatchNormTraining,
                             kCholesky,      kConvolution,        kFft,
                             kRaggedDot,     kScaledDot,          kTriangularSolve};
  const Op op = instruction.op();
  if (!IsElementwise(op))
    return std::ranges::count(kSumming, op) > 0 || FoldsInAnyOrder(instruction);
  return IsComplex(instruction.operand(0)->shape().type()) &&
         (op == kMultiply || op == kDivide || op == kAbs || op == kSign || op == kSqrt ||
          IsTranscendental(op));
}

// The longest chain of roundings in a fold that no wider type takes over, or else 0.
int64_t NarrowSteps(const Instruction& instruction) {
  if (!FoldsInAnyOrder(instruction)) return 0;
  if (instruction.op() == Op::kScan) {
    const ScanParts scan(instruction);
    return scan.IsFloatSum() ? 0 : scan.length;
  }
  return IsFloatSum(*instruction.callee(Attr::kToApply)) && HasSteps(instruction)
             ? 0
             : StepCount(instruction);
}

// Element i along `dimension` becomes element order[i].
Leaf Reordered(const Literal& array, int64_t dimension, const Dims& order) {
  Literal result = array;
  const Dims& dims = array.shape().dims();
  const int64_t run = std::reduce(dims.begin() + dimension + 1, dims.end(),
                                  int64_t{ByteWidth(array.type())}, std::multiplies());
  for (int64_t at = 0; at < std::ssize(array.bytes()); at += run) {
    const int64_t i = at / run % std::ssize(order);
    std::copy_n(&array.bytes()[at + (order[i] - i) * run], run, &result.bytes()[at]);
  }
  return Leaf(std::move(result));
}

Dims Shuffled(int64_t size, RandomStream& random) {
  Dims order(size);
  std::iota(order.begin(), order.end(), 0);
  for (int64_t i = 1; i < size; ++i) std::swap(order[i], order[random.Below(i + 1)]);
  return order;
}

}  // namespace

void RoundingTrial::PerturbOperands(const Instruction& instruction, Value& operands) {
  if (!is_active_) return;
  const Op op = instruction.op();
  if (op == Op::kDot || (op == Op::kReduce && IsFloatSum(*instruction.callee(Attr::kToApply)))) {
    const Dims& summed =
        instruction.dims(op == Op::kDot ? Attr::kLhsContractingDims : Attr::kDimensions);
    for (size_t i = 0; i < summed.size(); ++i) {
      const Dims order = Shuffled(operands[0]->shape().dim(summed[i]), random_);
      operands[0] = Reordered(*operands[0], summed[i], order);
      if (op == Op::kDot)
        operands[1] =
            Reordered(*operands[1], instruction.dims(Attr::kRhsContractingDims)[i], order);
    }
  }
  // Sums of two or three terms have too few orders.
  if (op != Op::kDot && !SumsItsOperands(instruction)) return;
  for (Leaf& operand : operands) {
    if (!IsNarrow(operand->type())) {
      Jitter(1, kLowBits, operand);
    } else if (IsContraction(instruction) && IsNarrow(instruction.shape().type())) {
      operand = Leaf(Convert(*operand, ElementType::kF32));
      Jitter(kTipping, UINT64_MAX, operand);
    }
  }
}

void RoundingTrial::PerturbResults(const Instruction& instruction, Value& results) {
  if (!is_active_) return;
  const bool is_transcendental = IsTranscendental(instruction.op());
  const int64_t steps = NarrowSteps(instruction);
  for (Leaf& result : results) {
    if (IsNarrow(result->type()) && steps > 0) Jitter(1 + steps / 8, UINT64_MAX, result);
    if (!IsNarrow(result->type()) && is_transcendental) Jitter(1, kLowBits, result);
  }
}

void RoundingTrial::Jitter(int64_t distance, uint64_t mask, Leaf& array) {
  const ElementType type = ComponentType(array->type());
  if (!IsFloat(type)) return;
  Literal parts =
      Reshape(*array, Shape::Array(type, Dims{std::ssize(array->bytes()) / ByteWidth(type)}));
  for (int64_t i = 0; i < parts.size(); ++i) {
    const uint64_t bits = parts.GetBits(i);
    const double before = parts.GetFloat(i);
    if (!std::isnormal(before) || (bits & mask) == 0) continue;
    parts.SetBits(i, bits + random_.Below(2 * distance + 1) - distance);
    const double ratio = parts.GetFloat(i) / before;
    if (!(ratio >= 0.5 && ratio <= 2)) parts.SetBits(i, bits);
  }
  array = Leaf(Reshape(parts, array->shape()));
}

}  // namespace hlokit::eval
