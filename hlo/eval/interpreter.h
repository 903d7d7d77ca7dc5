#ifndef HLOKIT_HLO_EVAL_INTERPRETER_H_
#define HLOKIT_HLO_EVAL_INTERPRETER_H_

#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/module.h"

namespace hlokit {

// The reference that compiled code is compared with: one instruction at a time, one rounding an
// instruction, and no indexing maps. `arguments` are the leaves of the entry's parameters, in
// order; the result is the leaves of its root.
// Needs: a verified module.
absl::StatusOr<std::vector<Literal>> Interpret(const Module& module,
                                               std::span<const Literal> arguments);

}  // namespace hlokit

#endif  // HLOKIT_HLO_EVAL_INTERPRETER_H_
