#ifndef HLOKIT_XLA_PASSES_SIMPLIFY_INLINE_CALLS_H_
#define HLOKIT_XLA_PASSES_SIMPLIFY_INLINE_CALLS_H_

#include <cstdint>
#include <vector>

#include "hlo/ir/module.h"
#include "xla_passes/common/remark.h"

namespace hlokit {

// How many instructions inlining may add: `factor` times the module's, and `slack` more.
struct InlineBudget {
  int64_t factor = 16;
  int64_t slack = 100'000;
};

// The `inline-calls` pass. Decides for each computation, callees first, whether all its calls are
// inlined or none, and leaves a remark. One with a single call costs nothing.
//
// A call stays if it is sharded, ordered or opaque, or if its attributes ask for that.
//
// Guarantees: same results, with side effects in the same order; growth within the budget.
// Cost:       linear in the module's size plus the growth, however deep calls nest.
bool InlineCalls(Module& module, std::vector<Remark>& remarks, const InlineBudget& budget = {});

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_SIMPLIFY_INLINE_CALLS_H_
