#include "xla_passes/program/planned_memory.h"

#include <algorithm>
#include <utility>

#include "hlo/analysis/roles.h"
#include "support/status_macros.h"
#include "xla_passes/common/sweep.h"
#include "xla_passes/expand/expand.h"
#include "xla_passes/fusion/fuse.h"
#include "xla_passes/memory/schedule.h"
#include "xla_passes/program/buffer_assignment.h"
#include "xla_passes/program/lowering.h"
#include "xla_passes/simplify/dce.h"

namespace hlokit {
namespace {

// A program that cannot run here is compiled by somebody else, so its plan would say little.
bool IsSurelyRefused(const Module& module) {
  return std::ranges::any_of(SequencedComputations(module), [](const Computation* computation) {
    return std::ranges::any_of(computation->instructions(), [](const Instruction* instruction) {
      return RoleOf(*instruction) == Role::kRuntimeCall || instruction->op() == Op::kUnknown;
    });
  });
}

absl::StatusOr<MemoryProfile> Plan(const Module& module, const PlanOptions& options,
                                   std::optional<int64_t> limit) {
  HLOKIT_ASSIGN_OR_RETURN(const Program program,
                          LowerToProgram(module, {.plan = options, .allow_library_calls = true}));
  HLOKIT_ASSIGN_OR_RETURN(const BufferAssignment buffers, AssignBuffers(program));
  return MemoryProfile{
      .device_bytes = LiveBytes(program, /*on_host=*/false),
      .host_bytes = LiveBytes(program, /*on_host=*/true),
      .peak_bytes = buffers.peak.bytes,
      .peak_step = DescribeStep(program.steps[buffers.peak.step]),
      .temp_bytes = buffers.temp_bytes(),
      .within_limit = limit ? CheckMemoryLimit(program, buffers, *limit) : absl::OkStatus()};
}

}  // namespace

MemoryProfile ProfileMemory(const Module& module, const PlanOptions& options,
                            std::optional<int64_t> limit) {
  if (IsSurelyRefused(module)) return EstimateMemory(module, limit);
  absl::StatusOr<MemoryProfile> planned = Plan(module, options, limit);
  return planned.ok() ? *std::move(planned) : EstimateMemory(module, limit);
}

MemoryEstimator PlannedMemoryEstimator(const PlanOptions& options, std::optional<int64_t> limit) {
  // A compile gives up its cuts for speed before it refuses a limit.
  PlanOptions frugal = options;
  frugal.cuts_for_speed = false;
  return [frugal, limit](std::unique_ptr<Module> candidate) {
    ExpandOps(*candidate);
    if (std::vector<Remark> ignored; !candidate->is_scheduled()) {
      EliminateDeadCode(*candidate);
      Fuse(*candidate, ignored);
      ScheduleForMemory(*candidate, ignored);
    }
    return ProfileMemory(*candidate, frugal, limit);
  };
}

}  // namespace hlokit
