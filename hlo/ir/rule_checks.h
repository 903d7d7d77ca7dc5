#ifndef HLOKIT_HLO_IR_RULE_CHECKS_H_
#define HLOKIT_HLO_IR_RULE_CHECKS_H_

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/dims.h"
#include "hlo/ir/instruction.h"
#include "support/status_macros.h"

// What shape rules share. A message continues a sentence whose subject is the op: "needs ...".
// InvalidArgument means a wrong instruction; Unimplemented, a form that XLA may allow and we do
// not.

#define HLOKIT_REQUIRE(condition, ...)             \
  do {                                             \
    if (!(condition)) return Invalid(__VA_ARGS__); \
  } while (false)

namespace hlokit {

// No size, padding or stride may pass this, so that a sum of several cannot overflow.
inline bool IsModest(__int128_t value) { return value >= -kMaxElements && value <= kMaxElements; }

std::string Show(const Shape& shape);
std::string Show(std::span<const int64_t> dims);

inline const Shape& OperandShape(const Instruction& instruction, int i) {
  return instruction.operand(i)->shape();
}

// A tuple, unless there is exactly one shape.
Shape OneOrTuple(std::vector<Shape> shapes);

absl::Status CheckArrayOperands(const Instruction& instruction);
// For rules that read the instruction's own shape.
absl::Status CheckArrayOperandsAndResult(const Instruction& instruction);
absl::Status CheckEqualDimensions(std::span<Instruction* const> operands);

// `role` names what is checked: "operand 1".
absl::Status CheckType(ElementType found, ElementType expected, std::string_view role);
absl::Status CheckShape(const Shape& found, const Shape& expected, std::string_view role);
absl::Status CheckCount(size_t found, size_t expected, std::string_view role);
// Distinct, and in [0, rank).
absl::Status CheckDimensionNumbers(const Dims& numbers, int rank, std::string_view role);
absl::Status CheckWord(const Instruction& instruction, Attr attr,
                       std::initializer_list<std::string_view> choices);

// `callee` takes scalars of the types `parameters`.
absl::Status CheckScalarParameters(const Computation& callee,
                                   std::span<const ElementType> parameters);
// `reducer` takes an accumulator for each of `inputs`, then an element of each, and returns the
// accumulators.
absl::Status CheckReducer(const Computation& reducer, std::span<Instruction* const> inputs);

}  // namespace hlokit

#endif  // HLOKIT_HLO_IR_RULE_CHECKS_H_
