#include "runtime/memory_meter.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"

namespace hlokit {

HighWater MeteredStream::FindHighWater() {
  absl::flat_hash_set<Site> results;
  for (const Binding& result : executable_.results) results.insert(VariableOf(&result.slice));
  std::vector<HighWater> changes(now_ + 2);
  for (const auto& [written_at, first, last] : lifetimes_) {
    if (results.contains(VariableOf(written_at))) continue;
    const BufferSlice& slice = *written_at;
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

MeteredStream::Site MeteredStream::VariableOf(Site site) {
  for (auto next = joined_to_.find(site); next != joined_to_.end(); next = joined_to_.find(site)) {
    site = next->second;
  }
  return site;
}

void MeteredStream::Touch(const BufferSlice& slice, Access access) {
  if (slice.bytes == 0) return;
  if (access == Access::kWrite) {
    holds_[PlaceOf(slice)] = lifetimes_.size();
    lifetimes_.push_back({&slice, now_, now_});
  } else if (const auto found = holds_.find(PlaceOf(slice)); found != holds_.end()) {
    Lifetime& lifetime = lifetimes_[found->second];
    lifetime.last = now_;
    const Site variable = VariableOf(lifetime.written_at);
    if (const Site own = VariableOf(&slice); own != variable) joined_to_[own] = variable;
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
