#ifndef HLOKIT_XLA_PASSES_KERNEL_BUILDER_KERNEL_ASSEMBLER_H_
#define HLOKIT_XLA_PASSES_KERNEL_BUILDER_KERNEL_ASSEMBLER_H_

#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "xla_passes/kernel_ir/fusion_plan.h"

namespace hlokit {

// The functions that the parts call, directly or not, as ascending instruction indices.
// `functions` is by instruction index.
std::vector<int> FunctionsUsed(std::span<const Part> parts, const std::vector<Body>& functions);

// The `ref`s of the loads of a body and of those that it calls, ascending.
std::vector<int> ArraysLoaded(const Body& body,
                              absl::FunctionRef<const std::vector<int>&(int callee)> of_callee);

// Makes one launch of `parts`: picks the block size, gives each part its blocks, adds the
// functions, and renumbers buffers and functions so that the kernel stands on its own.
KernelPlan AssembleKernel(std::vector<Part> parts, const std::vector<Body>& functions,
                          const FusionPlan& plan);

// Sets PlanBuffer::in_place where no thread can read what another has written. Loads of the old
// value in the updating kernel then go to the updated buffer.
void AllowUpdatesInPlace(FusionPlan& plan);

// Makes `argument` number 0, and renumbers the others.
void PrependArgument(const KernelArgument& argument, KernelPlan& kernel);

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_KERNEL_BUILDER_KERNEL_ASSEMBLER_H_
