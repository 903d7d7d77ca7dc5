#ifndef HLOKIT_XLA_PASSES_SIMPLIFY_FOLD_CONSTANTS_H_
#define HLOKIT_XLA_PASSES_SIMPLIFY_FOLD_CONSTANTS_H_

#include "hlo/ir/module.h"

namespace hlokit {

// The `fold-constants` pass: replaces what depends only on constants by the interpreter's value for
// it. Returns whether it changed the module.
//
// Guarantees: no elided constant is read, no broadcast or iota becomes a literal, and no literal is
//             much larger than those that it comes from.
// Cost:       linear, since evaluation has a budget in proportion to the module's size.
bool FoldConstants(Module& module);

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_SIMPLIFY_FOLD_CONSTANTS_H_
