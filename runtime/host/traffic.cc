#include "runtime/host/traffic.h"

#include <utility>

namespace hlokit {

Traffic& Traffic::operator+=(const Traffic& other) {
  sectors += other.sectors;
  ideal_sectors += other.ideal_sectors;
  distinct_sectors += other.distinct_sectors;
  shared_requests += other.shared_requests;
  bank_conflicts += other.bank_conflicts;
  return *this;
}

void TrafficLog::Add(const std::string& kernel, const Traffic& traffic) {
  const absl::MutexLock lock(mutex_);
  const auto [place, is_new] = place_of_.try_emplace(kernel, kernels_.size());
  if (is_new) kernels_.push_back({.kernel = kernel});
  ++kernels_[place->second].launches;
  kernels_[place->second].traffic += traffic;
}

std::vector<KernelTraffic> TrafficLog::Take() {
  const absl::MutexLock lock(mutex_);
  place_of_.clear();
  return std::exchange(kernels_, {});
}

}  // namespace hlokit
