#include "xla_passes/remat/memory_profile.h"

#include <algorithm>
#include <numeric>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_format.h"
#include "support/byte_size.h"
#include "support/status_macros.h"
#include "xla_passes/program/buffer_assignment.h"
#include "xla_passes/program/lowering.h"
#include "xla_passes/program/roles.h"
#include "xla_passes/schedule/memory_model.h"
#include "xla_passes/simplify/sweep.h"

namespace hlokit {
namespace {

// Planning would find this out too, but only after all the fusions.
bool IsSurelyRefused(const Module& module) {
  return std::ranges::any_of(SequencedComputations(module), [](const Computation* computation) {
    return std::ranges::any_of(computation->instructions(), [](const Instruction* instruction) {
      const Role role = RoleOf(*instruction);
      const Op op = instruction->op();
      return role == Role::kManyDevices ||
             (role == Role::kKernels && (op == Op::kCustomCall || op == Op::kUnknown));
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

// By index. A computation's results are its caller's to count.
std::vector<int64_t> EstimateLiveBytes(const Computation& computation, const MemoryModel& model,
                                       int64_t MemoryModel::Array::* bytes) {
  std::vector<int64_t> live(computation.size() + 1);
  for (int i = 0; i < computation.size(); ++i) {
    for (const int number : model.makes[i]) {
      const MemoryModel::Array& array = model.arrays[number];
      if (array.is_given || array.is_result) continue;
      live[i] += array.*bytes;
      live[(array.readers.empty() ? i : array.readers.back()) + 1] -= array.*bytes;
    }
  }
  live.pop_back();
  std::partial_sum(live.begin(), live.end(), live.begin());
  return live;
}

MemoryProfile Estimate(const Module& module, std::optional<int64_t> limit) {
  MemoryProfile profile{.is_planned = false};
  absl::flat_hash_map<const Computation*, int64_t> peak_of;
  // The entry comes last.
  for (const Computation* computation : SequencedComputations(module)) {
    const MemoryModel model(*computation);
    profile.device_bytes = EstimateLiveBytes(*computation, model, &MemoryModel::Array::bytes);
    profile.host_bytes = EstimateLiveBytes(*computation, model, &MemoryModel::Array::host_bytes);
    for (const Instruction* instruction : computation->instructions()) {
      int64_t inside = 0;
      for (const Computation* callee : instruction->callees()) {
        inside = std::max(inside, peak_of[callee]);
      }
      int64_t& bytes = profile.device_bytes[instruction->index()];
      bytes = AddBytes(bytes, inside);
    }
    peak_of[computation] = std::ranges::max(profile.device_bytes);
  }
  const auto most = std::ranges::max_element(profile.device_bytes);
  const Instruction& at_peak = *module.entry()->instructions()[most - profile.device_bytes.begin()];
  profile.temp_bytes = profile.peak_bytes = *most;
  profile.peak_step = at_peak.name();
  if (limit && *most > *limit) {
    profile.within_limit = at_peak.Error(
        absl::StatusCode::kResourceExhausted,
        absl::StrFormat("temporaries need an estimated %d bytes (%s) at the peak, which is here, "
                        "over the --memory_limit of %d",
                        *most, FormatBytes(*most), *limit));
  }
  return profile;
}

}  // namespace

MemoryProfile ProfileMemory(const Module& module, const PlanOptions& options,
                            std::optional<int64_t> limit) {
  if (IsSurelyRefused(module)) return Estimate(module, limit);
  absl::StatusOr<MemoryProfile> planned = Plan(module, options, limit);
  return planned.ok() ? *std::move(planned) : Estimate(module, limit);
}

}  // namespace hlokit
