#ifndef HLOKIT_XLA_PASSES_KERNEL_BUILDER_UNROLLING_H_
#define HLOKIT_XLA_PASSES_KERNEL_BUILDER_UNROLLING_H_

#include <span>
#include <vector>

#include "xla_passes/kernel_ir/kernel_plan.h"

namespace hlokit {

// Chooses the `copies` of each innermost loop of a kernel's parts, the busiest first. The assembler
// is told to unroll nothing, so this is all the unrolling that those loops get. A short loop
// disappears, and a long one with a small body gets several loads under way at once.
//
// `calls` is as in part_cost.h. Returns the code that it has added, which is at most `spare_code`.
double UnrollLoops(std::span<Part> parts, const std::vector<Cost>& calls, double spare_code);

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_KERNEL_BUILDER_UNROLLING_H_
