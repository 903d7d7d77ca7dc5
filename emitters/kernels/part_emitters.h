#ifndef HLOKIT_EMITTERS_KERNELS_PART_EMITTERS_H_
#define HLOKIT_EMITTERS_KERNELS_PART_EMITTERS_H_

// One emitter for each schedule. An emitter maps threads to the variables of the part's body; the
// body does the rest. `block` counts from the part's first block.

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "emitters/kernels/body_emitter.h"

namespace hlokit {

void EmitPart(const Frame& frame, const Part& part, const LoopSchedule& schedule, Value block);
void EmitPart(const Frame& frame, const Part& part, const ReductionSchedule& schedule, Value block);
void EmitPart(const Frame& frame, const Part& part, const TransposeSchedule& schedule, Value block);
void EmitPart(const Frame& frame, const Part& part, const ScatterSchedule& schedule, Value block);
void EmitPart(const Frame& frame, const Part& part, const MatmulSchedule& schedule, Value block);
void EmitPart(const Frame& frame, const Part& part, const SortSchedule& schedule, Value block);
void EmitPart(const Frame& frame, const Part& part, const MmaSchedule& schedule, Value block);

// Runs `body` in the part's first `count` threads, with each one's number.
void ForEachThread(const Frame& frame, const Part& part, Value block, int64_t count,
                   absl::FunctionRef<void(Value)> body);

}  // namespace hlokit

#endif  // HLOKIT_EMITTERS_KERNELS_PART_EMITTERS_H_
