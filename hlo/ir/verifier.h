#ifndef HLOKIT_HLO_IR_VERIFIER_H_
#define HLOKIT_HLO_IR_VERIFIER_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "hlo/ir/module.h"

namespace hlokit {

// Checks every instruction's operands, attributes and shape. Passes, emitters and the interpreter
// rely on all that it checks. An error is InvalidArgument, as `file:line:column: cause`.
// Cost: linear in the module's size.
absl::Status Verify(const Module& module);

// Verify, for a module that has just been read. What XLA allows but our ops exclude is made opaque,
// with a warning if `warnings` is set: unbounded dimensions, sparse operands, tiled bitcasts, and
// the mixed float types of an optimized module.
absl::Status VerifyInput(Module& module, std::vector<std::string>* warnings);

// The shape that the operands and attributes imply. Where they leave it open, as for a reshape, it
// is the instruction's own. An error has no location. Needs: operands and callees with valid
// shapes.
absl::StatusOr<Shape> InferShape(const Instruction& instruction);

// Checks sizes, layouts and the limits in shape.h. An error has no location.
absl::Status VerifyShape(const Shape& shape);

}  // namespace hlokit

#endif  // HLOKIT_HLO_IR_VERIFIER_H_
