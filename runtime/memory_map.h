#ifndef HLOKIT_RUNTIME_MEMORY_MAP_H_
#define HLOKIT_RUNTIME_MEMORY_MAP_H_

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "runtime/executable.h"

namespace hlokit {

// Where a MemoryMap's blocks start.
template <typename Address>
struct MemoryBlocks {
  Address constants = {};
  Address workspace = {};
  Address host = {};
};

// Packs an executable's allocations into three blocks, so that a platform allocates once per load
// (the constants) and once per run (what is on the host, and the workspace for everything else).
class MemoryMap {
 public:
  // Fails with ResourceExhausted if no address space could hold the allocations.
  static absl::StatusOr<MemoryMap> Create(std::span<const Allocation> allocations);

  int64_t constant_bytes() const { return ends_[kConstants]; }
  int64_t workspace_bytes() const { return ends_[kWorkspace]; }
  int64_t host_bytes() const { return ends_[kHost]; }

  // Where `slice` starts.
  template <typename Address>
  Address Locate(const BufferSlice& slice, const MemoryBlocks<Address>& blocks) const {
    if (slice.bytes == 0) return blocks.workspace;
    const Place& place = places_[slice.allocation];
    const Address starts[] = {blocks.constants, blocks.workspace, blocks.host};
    return starts[place.block] + place.offset + slice.offset;
  }

 private:
  enum Block : uint8_t { kConstants, kWorkspace, kHost };
  struct Place {
    Block block;
    int64_t offset;
  };

  std::vector<Place> places_;
  std::array<int64_t, 3> ends_ = {};
};

}  // namespace hlokit

#endif  // HLOKIT_RUNTIME_MEMORY_MAP_H_
