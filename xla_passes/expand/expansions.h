#ifndef HLOKIT_XLA_PASSES_EXPAND_EXPANSIONS_H_
#define HLOKIT_XLA_PASSES_EXPAND_EXPANSIONS_H_

// One file an op. `ExpandX` computes the leaves of `op`'s result from `operands`, which stand in
// for its own. It needs static shapes, a result that is not all empty, and `CanExpandX` where there
// is one.

#include "hlo/builder/builder.h"

namespace hlokit::expand {

using namespace build;  // NOLINT(google-build-using-namespace): expansions are written in it.
using build::Value;
using build::Values;

Values ExpandBatchNorm(const Instruction& op, const Values& operands);

Values ExpandCholesky(const Instruction& op, const Values& operands);

// A cumulative reduce-window that would take too much work as it is written.
bool IsLongCumulation(const Instruction& op);
Values ExpandCumulation(const Instruction& op, const Values& operands);

bool CanExpandFft(const Instruction& op);
Values ExpandFft(const Instruction& op, const Values& operands);

Values ExpandRaggedDot(const Instruction& op, const Values& operands);
Values ExpandScaledDot(const Instruction& op, const Values& operands);

// Needs: ScansArrays(op).
Values ExpandScan(const Instruction& op, const Values& operands);

bool CanExpandRngBitGenerator(const Instruction& op);
Values ExpandRngBitGenerator(const Instruction& op, const Values& operands);

bool CanExpandSelectAndScatter(const Instruction& op);
Values ExpandSelectAndScatter(const Instruction& op, const Values& operands);

// `topk`, or a custom call.
bool CanExpandTopK(const Instruction& op);
Values ExpandTopK(const Instruction& op, const Values& operands);

Values ExpandTriangularSolve(const Instruction& op, const Values& operands);

// `rng` or `rng-get-and-update-state`, as the `draw`-th of its run.
bool CanExpandDraw(const Instruction& op);
Values ExpandDraw(const Instruction& op, const Values& operands, Value draw);

}  // namespace hlokit::expand

#endif  // HLOKIT_XLA_PASSES_EXPAND_EXPANSIONS_H_
