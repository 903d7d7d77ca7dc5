#ifndef HLOKIT_XLA_PASSES_KERNEL_BUILDER_SHARING_H_
#define HLOKIT_XLA_PASSES_KERNEL_BUILDER_SHARING_H_

#include <span>

#include "xla_passes/kernel_ir/fusion_plan.h"

namespace hlokit {

// Makes kernels equal that differ only in a few constants and offsets, as the steps of an unrolled
// loop do. Each then loads those numbers from a small constant array of its own plan, and one
// compiled kernel serves them all. That costs each a load, so it takes many variants.
//
// Cost: linear.
void ShareKernels(std::span<FusionPlan> plans);

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_KERNEL_BUILDER_SHARING_H_
