#ifndef HLOKIT_HLO_EVAL_DATA_MOVEMENT_H_
#define HLOKIT_HLO_EVAL_DATA_MOVEMENT_H_

#include <span>

#include "hlo/eval/index_space.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/shape.h"

// The ops that move elements without looking at them. Each takes time linear in its result.
namespace hlokit::eval {

Literal Iota(const Instruction& iota);
Literal Fill(const Shape& shape, const Literal& scalar);

// The same elements in the same order.
Literal Reshape(const Literal& operand, const Shape& shape);
// Dimension d of the result is dimension permutation[d] of the operand.
Literal Transpose(const Literal& operand, const Dims& permutation);
// The inverse of Transpose.
Literal Untranspose(const Literal& operand, const Dims& permutation);
Literal Broadcast(const Instruction& broadcast, const Literal& operand);
Literal Reverse(const Instruction& reverse, const Literal& operand);
Literal Slice(const Instruction& slice, const Literal& operand);
Literal Pad(const Instruction& pad, const Literal& operand, const Literal& value);
Literal Concatenate(const Instruction& concatenate, std::span<const Literal* const> operands);

// Starts are clamped so that the slice lies inside the operand.
Literal DynamicSlice(const Instruction& slice, const Literal& operand,
                     std::span<const Literal* const> starts);
Literal DynamicUpdateSlice(Literal operand, const Literal& update,
                           std::span<const Literal* const> starts);

// Reads the memory of the operand, in its instruction's layout, as an array in the result's.
Literal Bitcast(const Instruction& bitcast, const Literal& operand);
// Ignores layouts. The parts of a wider element lie along the last dimension, low bits first.
Literal BitcastConvert(const Literal& operand, const Shape& shape);

}  // namespace hlokit::eval

#endif  // HLOKIT_HLO_EVAL_DATA_MOVEMENT_H_
