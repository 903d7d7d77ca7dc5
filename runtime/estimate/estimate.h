#ifndef HLOKIT_RUNTIME_ESTIMATE_ESTIMATE_H_
#define HLOKIT_RUNTIME_ESTIMATE_ESTIMATE_H_

#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "hlo/ir/literal.h"
#include "runtime/estimate/gpu_model.h"
#include "runtime/executable.h"

namespace hlokit {

// What an estimate needs to know about a kernel, besides its PTX.
struct KernelFacts {
  int registers = 0;
  int64_t spilled_bytes = 0;
  // The blocks of each of its parts. Empty if they are not known.
  std::vector<int64_t> parts;
};

struct KernelEstimate {
  std::string kernel;
  // The instruction of its first launch.
  std::string label;
  int64_t spilled_bytes = 0;
  double launches = 0;
  // For one launch.
  LaunchCounts counts;
  LaunchTime time;
};

struct TimeEstimate {
  GpuModel gpu;
  // For one run whose arguments are on the device.
  double seconds = 0;
  double copies = 0;
  double read_backs = 0;
  // Loops whose trips depend on the data. Each counts for one trip.
  int64_t open_loops = 0;
  // In order of first launch.
  std::vector<KernelEstimate> kernels;
};

// Estimates how long a run would take on `gpu`, from what Host counts. It runs only a sample of the
// blocks of each kernel's first launch, so later kernels may see zeros in place of their real
// inputs. A conditional counts for its slowest branch.
//
// Needs: one KernelFacts for each kernel.
absl::StatusOr<TimeEstimate> EstimateTime(const Executable& executable,
                                          std::span<const KernelFacts> facts,
                                          std::span<const Literal> arguments, const GpuModel& gpu);

}  // namespace hlokit

#endif  // HLOKIT_RUNTIME_ESTIMATE_ESTIMATE_H_
