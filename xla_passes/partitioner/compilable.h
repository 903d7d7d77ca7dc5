#ifndef HLOKIT_XLA_PASSES_PARTITIONER_COMPILABLE_H_
#define HLOKIT_XLA_PASSES_PARTITIONER_COMPILABLE_H_

#include "absl/status/status.h"
#include "hlo/ir/instruction.h"

namespace hlokit {

// OK if there is an emitter for `fusion` and for all that it calls. Otherwise Unimplemented, with a
// located line for each instruction at fault.
absl::Status CheckCompilable(const Instruction& fusion);

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_PARTITIONER_COMPILABLE_H_
