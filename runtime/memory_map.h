#ifndef HLOKIT_RUNTIME_MEMORY_MAP_H_
#define HLOKIT_RUNTIME_MEMORY_MAP_H_

#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "runtime/executable.h"

namespace hlokit {

// Packs an executable's allocations into two blocks, so that a platform allocates once per load
// (the constants) and once per run (the workspace, which is everything else).
class MemoryMap {
 public:
  // Fails with ResourceExhausted if no address space could hold the allocations.
  static absl::StatusOr<MemoryMap> Create(std::span<const Allocation> allocations);

  int64_t constant_bytes() const { return constant_bytes_; }
  int64_t workspace_bytes() const { return workspace_bytes_; }

  // Where `slice` starts, given where the two blocks do.
  template <typename Address>
  Address Locate(const BufferSlice& slice, Address constants, Address workspace) const {
    if (slice.bytes == 0) return workspace;
    const Place& place = places_[slice.allocation];
    return (place.is_constant ? constants : workspace) + place.offset + slice.offset;
  }

 private:
  struct Place {
    bool is_constant;
    int64_t offset;
  };

  std::vector<Place> places_;
  int64_t constant_bytes_ = 0;
  int64_t workspace_bytes_ = 0;
};

}  // namespace hlokit

#endif  // HLOKIT_RUNTIME_MEMORY_MAP_H_
