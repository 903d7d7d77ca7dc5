// The two stateful random ops, by the formulas in hlo/eval/interpreter.h.

#include <numbers>

#include "xla_passes/expand/expansions.h"
#include "xla_passes/expand/generators.h"

namespace hlokit::expand {
namespace {

using enum ElementType;

Value UniformIntegers(Value words, Value a, Value b) {
  const Value low = Convert(a, kU64);
  const Value range = Binary(Op::kMaximum, Convert(b, kU64) - low, 1);
  const Value drawn = words % range + low;
  return Convert(a.type() == kPred ? Convert(drawn, kU8) : drawn, a.type());
}

Value UniformFloats(Value words, Value a, Value b) {
  const Value low = Convert(a, kF64);
  const Value unit = Convert(words >> 11, kF64) * 0x1p-53;
  const Value drawn = Convert(unit * (Convert(b, kF64) - low) + low, a.type());
  return Select(Compare(drawn, "LT", b), drawn, a);
}

// Box and Muller.
Value Normal(Value words, Value mean, Value deviation) {
  const Value u = (Convert(words >> 32, kF64) + 1) * 0x1p-32;
  const Value v = Convert(Convert(words, kU32), kF64) * 0x1p-32;
  const Value radius = Unary(Op::kSqrt, Unary(Op::kLog, u) * -2);
  const Value standard = radius * Unary(Op::kCosine, v * (2 * std::numbers::pi));
  const Value offset = standard * Convert(deviation, kF64);
  return Convert(offset + Convert(mean, kF64), mean.type());
}

}  // namespace

bool CanExpandDraw(const Instruction& op) {
  if (op.shape().is_dynamic() || !op.verbatim_attributes().empty()) return false;
  if (op.op() == Op::kRng) return op.shape().element_count() < kMaxElements / 2;
  return op.op() == Op::kRngGetAndUpdateState && op.shape().type() == kU64 &&
         op.shape().element_count() == 2;
}

Values ExpandDraw(const Instruction& op, const Values& operands, Value draw) {
  const Value zero = Splat(draw.computation(), kU64, 0);
  if (op.op() == Op::kRngGetAndUpdateState) {
    return {Reshape(Stack({zero, draw}, 0), op.shape().dims())};
  }
  const Value words = Philox(draw, {zero, zero}, op.shape().WithType(kU64)).words;
  if (!IsFloat(op.shape().type())) return {UniformIntegers(words, operands[0], operands[1])};
  if (op.text(Attr::kDistribution) == "rng_normal") {
    return {Normal(words, operands[0], operands[1])};
  }
  return {UniformFloats(words, operands[0], operands[1])};
}

}  // namespace hlokit::expand
