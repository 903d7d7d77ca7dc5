#ifndef HLOKIT_HLO_IR_VERIFIER_H_
#define HLOKIT_HLO_IR_VERIFIER_H_

#include "absl/status/status.h"
#include "hlo/ir/module.h"

namespace hlokit {

// Checks every instruction's operands, attributes and shape. Passes, emitters and the interpreter
// rely on all that it checks. An error is InvalidArgument, as `file:line:column: cause`.
// Cost: linear in the module's size.
absl::Status Verify(const Module& module);

}  // namespace hlokit

#endif  // HLOKIT_HLO_IR_VERIFIER_H_
