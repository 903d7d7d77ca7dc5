#ifndef HLOKIT_HLO_ANALYSIS_COMBINER_H_
#define HLOKIT_HLO_ANALYSIS_COMBINER_H_

// What can be told about the scalar computation of a reduction or scatter. A flat combiner takes n
// accumulators, then n values, and its root is a tuple of n results.

#include <optional>

#include "hlo/ir/module.h"

namespace hlokit {

// A flat combiner that adds two values of `type`.
Computation* AddSumCombiner(Module& flat, ElementType type);

int ResultCount(const Computation& combiner);

// The op, if result i is just `accumulator i op value i` for an associative and commutative op.
std::optional<Op> SimpleOp(const Computation& combiner, int i);

// Whether result i is just value i.
bool Overwrites(const Computation& combiner, int i);

// The x for which `x op y` is y, if `op` is one that SimpleOp returns and the type has such an x.
std::optional<Literal> IdentityOf(Op op, ElementType type);

// Whether folding the inits of a reduce or reduce-window in several times is the same as once. XLA
// takes that for granted; we let it decide only how a reduction is split.
bool HasNeutralInits(const Instruction& reduce);

}  // namespace hlokit

#endif  // HLOKIT_HLO_ANALYSIS_COMBINER_H_
