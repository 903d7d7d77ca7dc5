#ifndef HLOKIT_XLA_PASSES_PROGRAM_MODULE_PLANS_H_
#define HLOKIT_XLA_PASSES_PROGRAM_MODULE_PLANS_H_

#include <cstdio>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "hlo/ir/module.h"
#include "support/trace.h"
#include "xla_passes/kernel_ir/fusion_plan.h"

namespace hlokit {

struct ProgramOptions {
  PlanOptions plan;
  // Whether a call to a vendor's library or to the runtime (Role::kRuntimeCall) becomes a step that
  // cannot run, or an error.
  bool allow_library_calls = false;
  int jobs = 1;
  // Where long work shows its progress, if anywhere.
  std::FILE* terminal = nullptr;
  // Gets an event for each plan, unless it is null.
  Trace* trace = nullptr;
};

// What it takes to run a module's entry.
struct ModulePlans {
  std::vector<FusionPlan> plans;
  // For each instruction whose role is kKernels, its place in `plans`.
  absl::flat_hash_map<const Instruction*, int> plan_of;
  // For each computation that runs outside any fusion, its needed instructions in order.
  absl::flat_hash_map<const Computation*, std::vector<const Instruction*>> sequences;
  // For each loop whose trips are known. Its condition never runs.
  absl::flat_hash_map<const Instruction*, int64_t> trips;
};

// PlanFusion, then CheckPlan.
absl::StatusOr<FusionPlan> PlanAndCheck(const Instruction& instruction, const PlanOptions& options);

// Plans each instruction that launches kernels, once however often its computation is called.
// All that cannot be compiled comes back in one Unimplemented error, a located line for each op.
absl::StatusOr<ModulePlans> PlanModule(const Module& module, const ProgramOptions& options);

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_PROGRAM_MODULE_PLANS_H_
