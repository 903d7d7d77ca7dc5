#ifndef HLOKIT_DRIVER_ESTIMATE_H_
#define HLOKIT_DRIVER_ESTIMATE_H_

#include <span>

#include "emitters/compile/compile.h"
#include "runtime/estimate/estimate.h"

namespace hlokit {

// How long the program would take on `gpu`, by runtime/estimate/estimate.h.
// Needs: it was compiled with AskForCode(DeviceKind::kHost, ...), for that GPU or an older one.
absl::StatusOr<TimeEstimate> EstimateTime(const Compilation& compilation,
                                          std::span<const Literal> arguments, const GpuModel& gpu);

}  // namespace hlokit

#endif  // HLOKIT_DRIVER_ESTIMATE_H_
