#ifndef HLOKIT_EMITTERS_KERNELS_KERNEL_EMITTER_H_
#define HLOKIT_EMITTERS_KERNELS_KERNEL_EMITTER_H_

#include <string_view>

#include "emitters/ir/builder.h"
#include "xla_passes/kernel_ir/kernel_plan.h"

namespace hlokit {

// Adds the kernel and its functions to the builder's module. Every other symbol that it defines
// starts with `name`. Cost: linear in the plan's code.
void EmitKernel(Builder& builder, std::string_view name, const KernelPlan& kernel);

}  // namespace hlokit

#endif  // HLOKIT_EMITTERS_KERNELS_KERNEL_EMITTER_H_
