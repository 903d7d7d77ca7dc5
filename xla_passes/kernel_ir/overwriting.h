#ifndef HLOKIT_XLA_PASSES_KERNEL_IR_OVERWRITING_H_
#define HLOKIT_XLA_PASSES_KERNEL_IR_OVERWRITING_H_

#include "xla_passes/kernel_ir/kernel_plan.h"

namespace hlokit {

// Whether the kernel still works if its arguments `from`, which it reads, and `to`, which it
// writes, are the same memory. It does if each thread loads only elements that it then replaces.
bool CanOverwrite(const KernelPlan& kernel, int from, int to);

// Makes the kernel load through `to` instead, so that no compiler takes the two to be apart. `to`
// must then hold the old value when the kernel starts. Needs: CanOverwrite.
void Overwrite(KernelPlan& kernel, int from, int to);

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_KERNEL_IR_OVERWRITING_H_
