#include "xla_passes/memory/memory_profile.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_format.h"
#include "support/byte_size.h"
#include "xla_passes/common/sweep.h"
#include "xla_passes/memory/likely_fusions.h"
#include "xla_passes/memory/memory_model.h"
#include "xla_passes/memory/orders.h"

namespace hlokit {

namespace {

// An elementwise kernel can write over an operand of its own size that nothing else reads.
void AllowOverwriting(const Computation& computation, MemoryModel& model) {
  for (const Instruction* instruction : computation.instructions()) {
    const int i = instruction->index();
    if (!IsElementwise(instruction->op()) || model.makes[i].empty()) continue;
    const MemoryModel::Array& result = model.arrays[model.makes[i].front()];
    const auto* reusable = std::ranges::find_if(model.reads[i], [&](int number) {
      const MemoryModel::Array& array = model.arrays[number];
      return array.bytes == result.bytes && array.readers.size() == 1 && !array.is_given;
    });
    if (!result.is_given && reusable != model.reads[i].end())
      model.overwrites[i].push_back(*reusable);
  }
}

}  // namespace

MemoryProfile EstimateMemory(const Module& module, std::optional<int64_t> limit) {
  MemoryProfile profile{.is_planned = false};
  absl::flat_hash_map<const Computation*, int64_t> peak_of;
  Order order;
  // The entry comes last.
  for (const Computation* computation : SequencedComputations(module)) {
    const std::vector<bool> is_fused =
        module.is_scheduled() ? std::vector<bool>(computation->size()) : LikelyFused(*computation);
    MemoryModel model(*computation, [&](const Instruction& instruction) {
      return is_fused[instruction.index()];
    });
    // The caller of a computation counts its results.
    for (MemoryModel::Array& array : model.arrays) array.is_given |= array.is_result;
    if (!module.is_scheduled()) AllowOverwriting(*computation, model);
    order.assign(computation->instructions().begin(), computation->instructions().end());
    if (!module.is_scheduled()) order = FindBestOrder(*computation, model).order;
    OrderCost cost = CostOf(model, order);
    for (size_t step = 0; step < order.size(); ++step) {
      int64_t inside = 0;
      for (const Computation* callee : order[step]->callees())
        inside = std::max(inside, peak_of[callee]);
      cost.live_bytes[step] = AddBytes(cost.live_bytes[step], inside);
    }
    peak_of[computation] = std::ranges::max(cost.live_bytes);
    profile.device_bytes = std::move(cost.live_bytes);
    profile.host_bytes = std::move(cost.live_host_bytes);
  }
  const auto most = std::ranges::max_element(profile.device_bytes);
  const Instruction& at_peak = *order[most - profile.device_bytes.begin()];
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

}  // namespace hlokit
