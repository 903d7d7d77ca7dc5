#ifndef HLOKIT_XLA_PASSES_SIMPLIFY_CSE_H_
#define HLOKIT_XLA_PASSES_SIMPLIFY_CSE_H_

#include "hlo/ir/module.h"

namespace hlokit {

// The `cse` pass: replaces each instruction by the first that has the same operation and operands
// (equivalence.h). It knows nothing of rematerialization, and merges any recomputation that does
// not read through an `opt-barrier`. Returns whether it changed the module. Cost: linear.
bool EliminateCommonSubexpressions(Module& module);

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_SIMPLIFY_CSE_H_
