#include "runtime/memory_map.h"

#include "absl/status/status.h"

namespace hlokit {

absl::StatusOr<MemoryMap> MemoryMap::Create(std::span<const Allocation> allocations) {
  constexpr int64_t kMaxBytes = int64_t{1} << 60;
  MemoryMap map;
  for (const Allocation& allocation : allocations) {
    const Block block = !allocation.constant.empty() ? kConstants
                        : allocation.on_host         ? kHost
                                                     : kWorkspace;
    int64_t& end = map.ends_[block];
    if (allocation.bytes > kMaxBytes - end) {
      return absl::ResourceExhaustedError("the executable needs more than 2^60 bytes of memory");
    }
    map.places_.push_back({.block = block, .offset = end});
    const int64_t lines = (allocation.bytes + kAllocationAlignment - 1) / kAllocationAlignment;
    end += lines * kAllocationAlignment;
  }
  return map;
}

}  // namespace hlokit
