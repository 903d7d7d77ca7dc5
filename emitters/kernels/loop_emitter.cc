#include "emitters/kernels/part_emitters.h"

namespace hlokit {

void ForEachThread(const Frame& frame, const Part& part, Value block, int64_t count,
                   absl::FunctionRef<void(Value)> body) {
  const int threads = frame.kernel.threads_per_block;
  Value number = frame.builder.ThreadId(frame.index_type());
  if (part.blocks > 1) number = block * threads + number;
  if (part.blocks * threads == count) {
    body(number);
  } else {
    frame.builder.If(number < count, [&] { body(number); });
  }
}

void EmitPart(const Frame& frame, const Part& part, const LoopSchedule& schedule, Value block) {
  ForEachThread(frame, part, block, schedule.points,
                [&](Value point) { EmitBody(frame, part.body, {.variables = {point}}); });
}

}  // namespace hlokit
