#ifndef HLOKIT_XLA_PASSES_MEMORY_SCHEDULE_H_
#define HLOKIT_XLA_PASSES_MEMORY_SCHEDULE_H_

#include <vector>

#include "hlo/ir/module.h"
#include "xla_passes/common/remark.h"

namespace hlokit {

// The `schedule` pass: orders each computation outside a fusion to need little memory, and marks
// the module as scheduled. A module that is already marked keeps its order. Returns whether
// anything changed.
//
// The best order is NP-hard to find, so this takes the best of a few by MemoryModel. An array that
// an order forces to be copied before an update counts against it as much as peak memory does.
//
// Guarantees: operands and control predecessors come first; side effects keep their order; by that
//             measure, no order gets worse.
// Cost:       O(n log n).
bool ScheduleForMemory(Module& module, std::vector<Remark>& remarks);

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_MEMORY_SCHEDULE_H_
