#ifndef HLOKIT_XLA_PASSES_HOISTING_HOIST_INVARIANTS_H_
#define HLOKIT_XLA_PASSES_HOISTING_HOIST_INVARIANTS_H_

#include <vector>

#include "absl/status/statusor.h"
#include "hlo/ir/module.h"
#include "xla_passes/common/remark.h"
#include "xla_passes/remat/cse_guard.h"

namespace hlokit {

// The first half of the `hoist-invariants` pass: computes the invariants that need no room
// (InvariantKind::kSmallFold) before their loops. Returns whether there were any.
bool HoistSmallFolds(Module& module, std::vector<Remark>& remarks);

// The second half: computes the large invariants, such as casts of weights, before their
// loops, smallest first. A hoisted value stays in memory throughout its loop, so it needs room:
//
//   - with a memory limit, the module must still fit the limit;
//   - without a limit, the module must need no more memory than before. If `unguarded` is not null,
//     it is the module before the CSE guard ran, and hoisting may use up some of the guard's
//     saving: memory may rise by a twentieth, but not past what `unguarded` needs after plain CSE.
// After hoisting it runs plain CSE, so recomputation must be behind the guard's barriers by then.
//
// Guarantees: same results.
// Cost:       for each level of loop nesting, O(n log n) and O(log n) measurements.
absl::StatusOr<bool> HoistInvariants(Module& module, const Module* unguarded,
                                     const RematOptions& options, std::vector<Remark>& remarks);

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_HOISTING_HOIST_INVARIANTS_H_
