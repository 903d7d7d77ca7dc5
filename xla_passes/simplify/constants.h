#ifndef HLOKIT_XLA_PASSES_SIMPLIFY_CONSTANTS_H_
#define HLOKIT_XLA_PASSES_SIMPLIFY_CONSTANTS_H_

// Values that are known at compile time. An elided constant is never one.

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "hlo/ir/computation.h"

namespace hlokit {

// The largest broadcast or iota that is spelled out in order to look at it.
inline constexpr int64_t kMaxSpelledOut = 4096;

// The literal of a plain array constant, or null.
const Literal* LiteralOf(const Instruction& instruction);

// The value of a constant, of an iota or of a broadcast of either, if it has at most `limit`
// elements.
std::optional<Literal> KnownValue(const Instruction& instruction, int64_t limit = kMaxSpelledOut);

// The scalar that `instruction` is, or that it broadcasts; otherwise null. It need not be constant.
Instruction* ScalarUnder(Instruction* instruction);

// The value of all elements, if ScalarUnder is a constant integer or pred.
std::optional<int64_t> KnownInteger(Instruction* instruction);

// The start in [0, last] that a gather or a dynamic slice takes for an index of `type`, as
// Literal::GetInteger gives it.
int64_t ClampStart(int64_t index, ElementType type, int64_t last);

// Whether the type is an integer or pred, whose arithmetic is the same on every machine.
bool IsExact(ElementType type);

// A constant, or else a broadcast of a scalar if all the elements are equal.
Instruction* AddCompactConstant(Computation& computation, Literal literal);

// Evaluates instructions whose operands are known, from a budget of work.
class ConstantFolder {
 public:
  explicit ConstantFolder(const Module& module);

  // Adds and returns the value of `instruction`. Null if that is unknown, too costly to find, or
  // much larger than the constants that it comes from.
  Instruction* Fold(const Instruction& instruction);

 private:
  double remaining_work_;
};

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_SIMPLIFY_CONSTANTS_H_
