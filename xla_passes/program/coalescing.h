#ifndef HLOKIT_XLA_PASSES_PROGRAM_COALESCING_H_
#define HLOKIT_XLA_PASSES_PROGRAM_COALESCING_H_

#include "xla_passes/program/program.h"

namespace hlokit {

// Removes each copy whose two buffers are never live at once, by making them one buffer, and sets
// every buffer's `live` and `idle`. This one rule yields updates in place, loop state that stays
// put, donation, and kernels that write straight into results:
//
//   loop {  copy state -> t;  update t;  copy t -> state  }    =>    loop {  update state  }
//
// A copy also goes if its buffers meet only in a kernel that can write the one over the other.
// Copies in inner loops go first. Needs: what ComputeLiveness needs. Cost: O(n log^2 n).
void CoalesceCopies(Program& program);

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_PROGRAM_COALESCING_H_
