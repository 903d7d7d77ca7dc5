#ifndef HLOKIT_XLA_PASSES_REMAT_MARKS_H_
#define HLOKIT_XLA_PASSES_REMAT_MARKS_H_

#include <string_view>

#include "hlo/ir/instruction.h"

namespace hlokit {

// What names the instruction as deliberate recomputation, or nothing. Instructions of one
// recomputation have equal marks, and those of nested checkpoints do not.
//
//   JAX   its `op_name`, up to the last `rematted_computation`
//   XLA   its own name, if that has a part such as `.remat` or `.remat2`
std::string_view MarkOf(const Instruction& instruction);

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_REMAT_MARKS_H_
