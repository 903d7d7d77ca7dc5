#ifndef HLOKIT_XLA_PASSES_SPLITTING_SPLIT_FUSIONS_H_
#define HLOKIT_XLA_PASSES_SPLITTING_SPLIT_FUSIONS_H_

#include <vector>

#include "absl/status/statusor.h"
#include "hlo/ir/module.h"
#include "xla_passes/common/remark.h"
#include "xla_passes/inliner/budget.h"

namespace hlokit {

// The `split-fusions` pass: replaces each fusion that the inliner cuts by one fusion a piece, so
// that other emitters than ours get the bound too. Fusions that need no cut, or that hold an op we
// do not model, stay as they are. Returns whether anything changed.
//
// For SplitFor::kXla, the cuts are those of CutForXla instead.
//
// Guarantees: same results; a scheduled module stays in a valid order.
absl::StatusOr<bool> SplitFusions(Module& module, const PlanOptions& options,
                                  std::vector<Remark>& remarks);

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_SPLITTING_SPLIT_FUSIONS_H_
