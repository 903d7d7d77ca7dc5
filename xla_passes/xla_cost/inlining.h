#ifndef HLOKIT_XLA_PASSES_XLA_COST_INLINING_H_
#define HLOKIT_XLA_PASSES_XLA_COST_INLINING_H_

#include <span>
#include <vector>

#include "xla_passes/xla_cost/functions.h"
#include "xla_passes/xla_cost/version.h"

namespace hlokit {

// What XLA's MLIR inliner does with the calls of one function.
struct XlaInlining {
  // Calls that it replaces by a copy of the function, and the operations in those copies.
  double copied_calls = 0;
  double copied_operations = 0;
  // Calls that it leaves to LLVM.
  double calls_left = 0;
};

// Replays XLA's inliner on the call graph, callees first, counting calls instead of making copies.
//
// A call is inlined if it is the callee's last, or if the callee calls something that the calling
// block calls too. The calls that this uncovers are judged at once, before any CSE, and under 0.5.0
// each of them again finds such a neighbour: that is how the copies come to double at every level.
// Current XLA also refuses a callee that the block calls twice, or that makes the block too long.
//
// `distinct_calls` has, by function, at how many indices the fusion needs it, which is as many
// calls as CSE can leave in a block. The result is by function too.
// Cost: linear in the calls that are inlined, and at most a fixed multiple of the graph's size.
std::vector<XlaInlining> ReplayInliner(const XlaPartitioner& partition,
                                       std::span<const double> distinct_calls, XlaVersion version);

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_XLA_COST_INLINING_H_
