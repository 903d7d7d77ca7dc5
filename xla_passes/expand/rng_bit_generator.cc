// The state is the key, the counter, and optionally the counter's high half, which only Philox has.

#include <algorithm>

#include "xla_passes/expand/expansions.h"
#include "xla_passes/expand/generators.h"

namespace hlokit::expand {
namespace {

// The low bits of each word, as a `type`.
Value Reinterpret(Value words, ElementType type) {
  if (IsInteger(type)) return Convert(words, type);
  const ElementType bits = *std::ranges::find_if(ArrayElementTypes(), [type](ElementType other) {
    return IsUnsignedInteger(other) && BitWidth(other) == BitWidth(type);
  });
  return Emit(words.computation(), Op::kBitcastConvert, {Convert(words, bits)}, {},
              Shape::Scalar(type));
}

// These two advance `state`.
Value DrawWithThreeFry(Values& state, const Shape& shape) {
  const auto [words, blocks] = ThreeFry(state[0], state[1], shape);
  state[1] = state[1] + blocks;
  return words;
}

Value DrawWithPhilox(Values& state, const Shape& shape) {
  // A state of two words lends its key to the counter's high half.
  const bool has_high_half = state.size() > 2;
  const WideCounter counter = {.low = state[1], .high = state[has_high_half ? 2 : 0]};
  const auto [words, blocks] = Philox(state[0], counter, shape);
  const WideCounter next = counter.Plus(blocks);
  state[1] = next.low;
  if (has_high_half) state[2] = next.high;
  return words;
}

}  // namespace

bool CanExpandRngBitGenerator(const Instruction& op) {
  const Shape& state = op.operand(0)->shape();
  const ElementType output = op.shape().elements()[1].type();
  return state.type() == ElementType::kU64 &&
         (state.dims() == Dims{2} || state.dims() == Dims{3}) &&
         (IsInteger(output) || IsFloat(output));
}

Values ExpandRngBitGenerator(const Instruction& op, const Values& operands) {
  Values state;
  for (int64_t i = 0; i < operands[0].dim(0); ++i) state.push_back(At(operands[0], 0, i));
  const Shape& shape = op.shape().elements()[1];
  const Value words = op.text(Attr::kAlgorithm) == "rng_three_fry" ? DrawWithThreeFry(state, shape)
                                                                   : DrawWithPhilox(state, shape);
  return {Stack(state, 0), Reinterpret(words, shape.type())};
}

}  // namespace hlokit::expand
