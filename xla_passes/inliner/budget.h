#ifndef HLOKIT_XLA_PASSES_INLINER_BUDGET_H_
#define HLOKIT_XLA_PASSES_INLINER_BUDGET_H_

#include <cstdint>

#include "hlo/analysis/folds.h"
#include "xla_passes/common/cost.h"
#include "xla_passes/common/gpu_target.h"

namespace hlokit {

// The constant part of every budget. It keeps a small fusion whole, where the launch that a cut
// adds would cost more than the cut saves.
inline constexpr Cost kSlack = {.code = 256, .work = 65536};

enum class InlinePolicy : uint8_t {
  kBounded,
  // Baselines that reproduce the two classic failures. They ignore the budgets, make no cut that is
  // not needed for correctness, and share nothing between call sites.
  kAlways,  // Code explodes.
  kNever,   // Work explodes.
};

// Whose emitters the cuts are made for.
enum class SplitFor : uint8_t { kHlokit, kXla };

struct PlanOptions {
  // Both are at least 1.
  double max_code_growth = 8;
  double max_recompute = 8;
  InlinePolicy inline_policy = InlinePolicy::kBounded;
  // Only `split-fusions` reads this.
  SplitFor split_for = SplitFor::kHlokit;
  GpuTarget target;
  // Whether a plan may store more than the budgets call for, where that is quicker.
  bool cuts_for_speed = true;
};

// The most that the kernels of a fusion with that unfused cost may cost.
inline Cost Budget(Cost unfused, const PlanOptions& options) {
  return unfused * Cost{options.max_code_growth, options.max_recompute} + kSlack;
}

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_INLINER_BUDGET_H_
