#ifndef HLOKIT_XLA_PASSES_COMMON_SWEEP_H_
#define HLOKIT_XLA_PASSES_COMMON_SWEEP_H_

// What every rewriting pass is made of.

#include <vector>

#include "absl/functional/function_ref.h"
#include "hlo/analysis/side_effects.h"
#include "hlo/ir/module.h"

namespace hlokit {

// The entry, and what it runs through calls, loops and conditionals; callees first. That leaves
// out the bodies of fusions, combiners, and whatever only an opaque instruction calls.
std::vector<Computation*> SequencedComputations(const Module& module);

// By index: whether the instruction is at either end of a control dependency, or of a reference in
// an attribute that we do not model. It must then stay as it is, where it is.
std::vector<bool> PinnedInstructions(const Computation& computation);

// False for an array that is dynamic, tiled, packed or in another memory space. It does not look
// into a tuple, which would cost the tuple's width for each of its readers.
bool IsPlainShape(const Shape& shape);

// Whether the instruction's op, operands and attributes say all there is to it: it is not opaque,
// sharded or ordered, and it and its operands have plain shapes.
bool IsPlain(const Instruction& instruction);

// `value`, or else a copy of it that has the layouts of `shape`.
Instruction* InLayoutOf(const Shape& shape, Instruction* value);

// Returns what is to stand for an instruction, or null to keep it. It may add instructions.
using Rewrite = absl::FunctionRef<Instruction*(Instruction&)>;

// Offers each instruction that is not pinned to `rewrite`, in order, with its operands already
// replaced. Then deletes what was replaced or is dead. Returns whether anything was.
//
// Guarantees: new instructions take the place of the one that they were added for. Every user, and
//             the root, sees the very shape that it saw before, layouts included.
// Cost:       linear.
bool Sweep(Computation& computation, SideEffects& effects, Rewrite rewrite);

// Sweeps each of SequencedComputations, and deletes the computations that are then dead.
bool Sweep(Module& module, Rewrite rewrite);

// Deletes what neither the root nor a side effect needs. Returns whether there was any.
bool RemoveDeadCode(Computation& computation, SideEffects& effects);

// The rule get-tuple-element(tuple(..., x, ...)) = x. Null if it does not apply.
Instruction* ForwardTupleElement(const Instruction& instruction);

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_COMMON_SWEEP_H_
