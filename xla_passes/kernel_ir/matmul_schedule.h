#ifndef HLOKIT_XLA_PASSES_KERNEL_IR_MATMUL_SCHEDULE_H_
#define HLOKIT_XLA_PASSES_KERNEL_IR_MATMUL_SCHEDULE_H_

#include <cstdint>
#include <string>

#include "absl/strings/str_cat.h"
#include "xla_passes/kernel_ir/schedule.h"

namespace hlokit {

// A dot or convolution as a batch of matrix products, tiled through shared memory.
//
// Operands move in chunks, which run along the steps or along the operand's own lines: the rows of
// `left`, and the columns of `right`. Those two bodies yield the elements of a chunk. They have the
// variables (batch, row, column, step), where the one that the chunks run along counts chunks.
//
// The part's body is the epilogue: it has the first three variables, and takes the sum as a kStaged
// node.
struct MatmulSchedule {
  // The block needs at least this many threads.
  static constexpr int kThreads = 256;

  int64_t batches = 1;
  int64_t rows = 1;
  int64_t columns = 1;
  int64_t steps = 1;
  // Of the products and sums.
  ElementType type = ElementType::kF32;
  int tile_size = kWarpSize;
  // Which way each array is contiguous.
  bool left_along_steps = true;
  bool right_along_steps = false;
  bool result_along_rows = false;
  Body left;
  Body right;
  HLOKIT_FIELDS(batches, rows, columns, steps, type, tile_size, left_along_steps, right_along_steps,
                result_along_rows, left, right)

  // Each of kThreads threads moves one chunk of each operand's tile.
  int chunk_size() const { return ByteWidth(type) > 8 || steps <= 16 ? tile_size / 16 : 4; }
  int steps_per_tile() const { return kThreads * chunk_size() / tile_size; }
  // The elements from one step of an operand's tile to the next. It keeps vectors aligned.
  int pitch() const { return tile_size + 4; }
  // The multiplications and additions of one step, in one thread.
  int operations_per_step() const { return 2 * tile_size * tile_size / kThreads; }

  std::string Describe() const {
    return absl::StrCat(
        batches, " ", ElementTypeName(type), " matrix products of ", rows, "x", steps, "x", columns,
        " in tiles of ", tile_size, ", along ", left_along_steps ? "steps" : "rows", ", ",
        right_along_steps ? "steps" : "columns", " and ", result_along_rows ? "rows" : "columns");
  }

  static int WantedThreads(bool) { return kThreads; }
  int64_t BlockCount(int) const {
    return batches * CeilDiv(rows, tile_size) * CeilDiv(columns, tile_size);
  }

  int64_t SharedBytes(const Body&) const {
    return 2 * SharedArrayBytes(type, int64_t{steps_per_tile()} * pitch()) +
           SharedArrayBytes(type, int64_t{tile_size} * (tile_size + 1));
  }

  // Each block reads a strip of each operand, and multiplies whole tiles.
  Cost CostOf(const Body& body, BodyMeter meter) const {
    const int64_t row_tiles = CeilDiv(rows, tile_size);
    const int64_t column_tiles = CeilDiv(columns, tile_size);
    const Cost one_step = (Repeated(meter(left, {}), rows * column_tiles) +
                           Repeated(meter(right, {}), columns * row_tiles)) *
                              Cost{1, 1.0 / chunk_size()} +
                          Repeated({static_cast<double>(operations_per_step()), 1},
                                   row_tiles * column_tiles * tile_size * tile_size);
    return Repeated(Repeated(one_step, steps) + Repeated(meter(body, {}), rows * columns), batches);
  }

  static Folding folding() { return {.is_tiled = true}; }
  static bool fills_targets() { return false; }
};

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_KERNEL_IR_MATMUL_SCHEDULE_H_
