#ifndef HLOKIT_XLA_PASSES_REMAT_CHOICE_H_
#define HLOKIT_XLA_PASSES_REMAT_CHOICE_H_

#include <optional>

#include "absl/status/statusor.h"
#include "xla_passes/remat/guard.h"
#include "xla_passes/remat/remat_cse.h"

namespace hlokit {

struct Choice {
  Ruling ruling;
  // What it needs, if it was measured.
  std::optional<Remark> remark;
};

// Picks among the guard's policies by measuring their outcomes. Without a limit it keeps unmarked
// recomputation only if that needs less memory, and measures nothing if all policies agree. With
// one it turns the slack up for as long as the outcome fits.
absl::StatusOr<Choice> Choose(const CseGuard& guard, const Module& module,
                              const RematOptions& options);

absl::StatusOr<MemoryProfile> MeasurePlainCse(const Module& module, const RematOptions& options);

// Both at the peak and once packed.
bool NeedsNoMore(const MemoryProfile& a, const MemoryProfile& b);

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_REMAT_CHOICE_H_
