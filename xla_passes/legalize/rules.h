#ifndef HLOKIT_XLA_PASSES_LEGALIZE_RULES_H_
#define HLOKIT_XLA_PASSES_LEGALIZE_RULES_H_

#include "hlo/builder/builder.h"

namespace hlokit::legalize {

using namespace build;  // NOLINT(google-build-using-namespace): the rules are written in it.
using build::Value;
using build::Values;

// Each rule takes an Op::kUnknown, and returns the value that stands for it, or null if the rule
// does not apply. Either way it may leave dead instructions.
Instruction* RemoveAsync(const Instruction& opaque);
Instruction* ToUsualForm(const Instruction& opaque);

// A new `op` with those attributes of `opaque` that do not speak of its place, or null if that is
// no valid instruction of that shape.
Instruction* Remake(const Instruction& opaque, Op op, const Shape& shape,
                    std::span<Instruction* const> operands);

}  // namespace hlokit::legalize

#endif  // HLOKIT_XLA_PASSES_LEGALIZE_RULES_H_
