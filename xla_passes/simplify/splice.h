#ifndef HLOKIT_XLA_PASSES_SIMPLIFY_SPLICE_H_
#define HLOKIT_XLA_PASSES_SIMPLIFY_SPLICE_H_

#include <span>

#include "absl/functional/function_ref.h"
#include "hlo/ir/computation.h"

namespace hlokit {

// Whether the instructions of `callee` mean the same in another computation. Not if it has
// attributes of its own, sharded or ordered parameters, or opaque text that names instructions.
bool CanSplice(const Computation& callee);

// Appends the instructions of `callee` to the computation of `site`, the instruction that runs it,
// and returns its result. Calls among them for which `expands` holds are spliced in turn.
//
// Each copy's `op_name` gets that of its call in front, which is where JAX marks recomputation.
// Needs: CanSplice of every computation spliced. Cost: linear in what is appended.
Instruction* Splice(const Instruction& site, const Computation& callee,
                    std::span<Instruction* const> arguments,
                    absl::FunctionRef<bool(const Instruction&)> expands);

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_SIMPLIFY_SPLICE_H_
