#ifndef HLOKIT_XLA_PASSES_SIMPLIFY_DCE_H_
#define HLOKIT_XLA_PASSES_SIMPLIFY_DCE_H_

#include "hlo/ir/module.h"

namespace hlokit {

// The `dce` pass: deletes the instructions that no root and no side effect needs, and then the
// computations that the entry does not reach. Parameters stay. Returns whether anything went.
// Cost: linear.
bool EliminateDeadCode(Module& module);

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_SIMPLIFY_DCE_H_
