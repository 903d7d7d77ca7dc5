#ifndef HLOKIT_XLA_PASSES_REMAT_GUARD_H_
#define HLOKIT_XLA_PASSES_REMAT_GUARD_H_

#include <cstdint>
#include <vector>

#include "hlo/ir/module.h"
#include "xla_passes/plan/fusion_plan.h"
#include "xla_passes/remat/flops.h"
#include "xla_passes/remat/recomputation.h"
#include "xla_passes/remat/verdicts.h"

namespace hlokit {

// What becomes of a module's duplicates.
struct Ruling {
  // For each computation that has any.
  std::vector<Verdicts> verdicts;
  // Of all duplicates in turn. Rulings that agree on this need the same memory.
  std::vector<bool> kept;
};

// The recomputation in a module, and what can be done about it.
class CseGuard {
 public:
  // Needs: `module` stays as it is for as long as anything but Apply is called.
  explicit CseGuard(const Module& module);

  // Unless the policy has slack, a computation keeps unmarked recomputation only if that saves a
  // tenth of the highest peak: a barrier costs fusion, and the model is not more exact than that.
  Ruling Decide(const Policy& policy) const;

  // To the module or a clone of it. Also merges all that plain CSE merges and the ruling does not
  // keep. Returns whether it changed anything.
  bool Apply(const Ruling& ruling, Module& module) const;

  // A remark for each duplicate, with what it takes and what it costs to compute.
  std::vector<Remark> Explain(const Ruling& ruling) const;

  struct Site {
    const Computation* computation;
    // Its place in Module::computations().
    int place;
    Recomputation recomputation;
  };
  const std::vector<Site>& sites() const { return sites_; }

 private:
  std::vector<Site> sites_;
  Flops flops_;
};

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_REMAT_GUARD_H_
