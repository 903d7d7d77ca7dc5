#include "emitters/kernels/operand_chunks.h"

namespace hlokit {

OperandChunks::Chunk OperandChunks::Emit(Value first_step, Value strip, Value chunk) const {
  const int line_unit = along_steps ? 1 : chunk_size;
  const int step_unit = along_steps ? chunk_size : 1;
  Value line = Quotient(first_line, line_unit) + (along_steps ? strip : chunk);
  Value step = Quotient(first_step, step_unit) + (along_steps ? chunk : strip);
  if (lines % tile_lines != 0) line = Min(line, frame.Index((lines - 1) / line_unit));
  Conjunction exists;
  if (steps % tile_steps != 0) {
    const Value last = frame.Index((steps - 1) / step_unit);
    exists.Add(step <= last);
    step = Min(step, last);
  }
  const Value unused = frame.Index(0);
  return {EmitBody(frame, body,
                   {.variables = {batch, is_left ? line : unused, is_left ? unused : line, step}}),
          exists};
}

}  // namespace hlokit
