#ifndef HLOKIT_RUNTIME_ESTIMATE_SAMPLING_H_
#define HLOKIT_RUNTIME_ESTIMATE_SAMPLING_H_

#include <span>

#include "absl/status/statusor.h"
#include "runtime/estimate/gpu_model.h"
#include "runtime/executable.h"
#include "runtime/host/abi/kernel_abi.h"

namespace hlokit {

// Counts a launch by running some of its blocks. `stretches` are the lengths of runs of like
// blocks, which add up to the grid. Each is run whole if it is short, and otherwise a sample stands
// for it. The result lacks its registers.
//
// Needs: `code` checks memory, and counts.
absl::StatusOr<LaunchCounts> SampleLaunch(const Kernel& kernel, const HostKernel& code,
                                          const LaunchStep& launch,
                                          std::span<void* const> arguments,
                                          std::span<const int64_t> stretches);

}  // namespace hlokit

#endif  // HLOKIT_RUNTIME_ESTIMATE_SAMPLING_H_
