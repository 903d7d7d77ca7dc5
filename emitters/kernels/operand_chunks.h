#ifndef HLOKIT_EMITTERS_KERNELS_OPERAND_CHUNKS_H_
#define HLOKIT_EMITTERS_KERNELS_OPERAND_CHUNKS_H_

#include "emitters/kernels/body_emitter.h"

namespace hlokit {

// Emits the chunks of an operand of a tiled product, as matmul_schedule.h defines them.
struct OperandChunks {
  const Frame& frame;
  const Body& body;
  bool is_left;
  bool along_steps;
  int chunk_size;
  // Of the matrix, and of a tile.
  int64_t lines;
  int64_t steps;
  int tile_lines;
  int tile_steps;
  // Where the block's tiles lie.
  Value batch;
  Value first_line;

  template <typename Schedule>
  static OperandChunks Of(const Frame& frame, const Schedule& schedule, bool is_left, Value batch,
                          Value first_line) {
    return {frame,
            is_left ? schedule.left : schedule.right,
            is_left,
            is_left ? schedule.left_along_steps : schedule.right_along_steps,
            schedule.chunk_size(),
            is_left ? schedule.rows : schedule.columns,
            schedule.steps,
            schedule.tile_size,
            schedule.steps_per_tile(),
            batch,
            first_line};
  }

  // A tile consists of strips, which run the way that the chunks do.
  int chunks_per_strip() const { return (along_steps ? tile_steps : tile_lines) / chunk_size; }

  struct Chunk {
    // What the body yields.
    Values values;
    // False past the last step.
    Conjunction exists;

    Value OrZero(Value x) const {
      return exists.is_true() ? x : Select(exists.value(), x, x.builder().Zero(x.type()));
    }
  };
  // That chunk of that strip, in the tile that starts at `first_step`. No branch is needed: a line
  // past the matrix repeats the last one, since its sums are dropped.
  Chunk Emit(Value first_step, Value strip, Value chunk) const;
};

}  // namespace hlokit

#endif  // HLOKIT_EMITTERS_KERNELS_OPERAND_CHUNKS_H_
