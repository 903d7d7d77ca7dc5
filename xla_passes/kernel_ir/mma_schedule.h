#ifndef HLOKIT_XLA_PASSES_KERNEL_IR_MMA_SCHEDULE_H_
#define HLOKIT_XLA_PASSES_KERNEL_IR_MMA_SCHEDULE_H_

#include <string>

#include "absl/strings/str_cat.h"
#include "xla_passes/kernel_ir/schedule.h"

namespace hlokit {

// A dot or convolution as a batch of matrix products on the tensor cores, from sm_80 on. The result
// is contiguous along the columns.
//
// `left` and `right` yield chunks of 16 bytes, as in matmul_schedule.h. If a chunk only has to be
// copied, its body yields the vector load instead, and then perhaps a condition without which the
// chunk is zero.
//
// The part's body is the epilogue. It has the variables (batch, row, group of `lanes` columns), and
// takes the sums as kStaged nodes.
struct MmaSchedule {
  static constexpr int kThreads = 256;
  static constexpr int kChunkBytes = kVectorBits / 8;
  // Each stage of the pipeline holds a tile of each operand.
  static constexpr int kStages = 3;
  static constexpr int kChunksPerTile = 512;

  int64_t batches = 1;
  int64_t rows = 1;
  int64_t columns = 1;
  int64_t steps = 1;
  // Of the operands: f16, bf16, or f32 that has been rounded to tf32. The sums are f32.
  ElementType type = ElementType::kBF16;
  // 64 or 128.
  int tile_size = 64;
  int lanes = 1;
  bool left_along_steps = true;
  bool right_along_steps = false;
  Body left;
  Body right;
  HLOKIT_FIELDS(batches, rows, columns, steps, type, tile_size, lanes, left_along_steps,
                right_along_steps, left, right)

  int chunk_size() const { return kChunkBytes / ByteWidth(type); }
  int steps_per_tile() const { return kChunksPerTile / tile_size * chunk_size(); }
  static bool IsCopied(const Body& operand) { return operand.nodes[operand.results[0]].lanes > 1; }

  std::string Describe() const {
    const auto staging = [](const Body& operand, bool along_steps, std::string_view lines) {
      return absl::StrCat(IsCopied(operand) ? "copying" : "computing", " along ",
                          along_steps ? "steps" : lines);
    };
    return absl::StrCat(batches, " ", type == ElementType::kF32 ? "tf32" : ElementTypeName(type),
                        " products of ", rows, "x", steps, "x", columns,
                        " on tensor cores in tiles of ", tile_size, ", ",
                        staging(left, left_along_steps, "rows"), " and ",
                        staging(right, right_along_steps, "columns"));
  }

  static int WantedThreads(bool) { return kThreads; }
  int64_t BlockCount(int) const {
    return batches * CeilDiv(rows, tile_size) * CeilDiv(columns, tile_size);
  }
  static int64_t SharedBytes(const Body&) {
    return int64_t{kStages} * 2 * kChunksPerTile * kChunkBytes;
  }

  // Each block reads a strip of each operand. One `mma` of a thread does 64 multiply-adds, or half
  // as many of tf32, and counts as one evaluation.
  Cost CostOf(const Body& body, BodyMeter meter) const {
    const int64_t tiles = BlockCount(kThreads) * CeilDiv(steps, steps_per_tile());
    const double products = tile_size / 4.0;
    const Cost one_tile = Repeated(meter(left, {}) + meter(right, {}), kChunksPerTile) +
                          Repeated({products, products}, kThreads);
    return Repeated(one_tile, tiles) + Repeated(meter(body, {}), batches * rows * columns / lanes);
  }

  static Folding folding() { return {.threads = kWarpSize, .is_tiled = true}; }
  static bool fills_targets() { return false; }
};

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_KERNEL_IR_MMA_SCHEDULE_H_
