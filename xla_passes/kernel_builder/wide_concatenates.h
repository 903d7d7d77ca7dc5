#ifndef HLOKIT_XLA_PASSES_KERNEL_BUILDER_WIDE_CONCATENATES_H_
#define HLOKIT_XLA_PASSES_KERNEL_BUILDER_WIDE_CONCATENATES_H_

#include <vector>

#include "hlo/ir/module.h"

namespace hlokit {

// Nests each concatenate that has more operands than one kernel should take. Returns the inner
// ones, whose results must go through memory.
std::vector<const Instruction*> NestWideConcatenates(Module& flat);

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_KERNEL_BUILDER_WIDE_CONCATENATES_H_
