#include "runtime/memory_meter.h"

#include <algorithm>

namespace hlokit {

HighWater MeteredStream::high_water() const {
  std::vector<bool> is_result(lifetimes_.size());
  for (const Binding& result : executable_.results) {
    const auto found = holds_.find(PlaceOf(result.slice));
    if (found != holds_.end()) is_result[found->second] = true;
  }
  std::vector<HighWater> changes(now_ + 2);
  for (size_t i = 0; i < lifetimes_.size(); ++i) {
    if (is_result[i]) continue;
    const auto& [slice, first, last] = lifetimes_[i];
    const auto bytes = executable_.allocations[slice.allocation].on_host ? &HighWater::host_bytes
                                                                         : &HighWater::device_bytes;
    changes[first].*bytes += slice.bytes;
    changes[last + 1].*bytes -= slice.bytes;
  }
  HighWater live;
  HighWater most;
  for (const HighWater& change : changes) {
    most.device_bytes = std::max(most.device_bytes, live.device_bytes += change.device_bytes);
    most.host_bytes = std::max(most.host_bytes, live.host_bytes += change.host_bytes);
  }
  return most;
}

void MeteredStream::Touch(const BufferSlice& slice, Access access) {
  if (slice.bytes == 0) return;
  if (access == Access::kWrite) {
    holds_[PlaceOf(slice)] = lifetimes_.size();
    lifetimes_.push_back({slice, now_, now_});
  } else if (const auto found = holds_.find(PlaceOf(slice)); found != holds_.end()) {
    lifetimes_[found->second].last = now_;
  }
}

absl::Status MeteredStream::Write(const BufferSlice& slice,
                                  absl::FunctionRef<void(std::span<std::byte>)> fill) {
  return stream_.Write(slice, fill);
}

absl::Status MeteredStream::Read(const BufferSlice& slice,
                                 absl::FunctionRef<void(std::span<const std::byte>)> use) {
  ++now_;
  Touch(slice, Access::kRead);
  return stream_.Read(slice, use);
}

absl::Status MeteredStream::Launch(const LaunchStep& launch) {
  ++now_;
  for (const auto& [slice, access] : launch.arguments) Touch(slice, access);
  return stream_.Launch(launch);
}

absl::Status MeteredStream::Copy(const BufferSlice& from, const BufferSlice& to) {
  ++now_;
  Touch(from, Access::kRead);
  Touch(to, Access::kWrite);
  return stream_.Copy(from, to);
}

absl::Status MeteredStream::Zero(const BufferSlice& slice) {
  ++now_;
  Touch(slice, Access::kWrite);
  return stream_.Zero(slice);
}

}  // namespace hlokit
