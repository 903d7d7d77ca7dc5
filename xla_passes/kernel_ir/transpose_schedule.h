#ifndef HLOKIT_XLA_PASSES_KERNEL_IR_TRANSPOSE_SCHEDULE_H_
#define HLOKIT_XLA_PASSES_KERNEL_IR_TRANSPOSE_SCHEDULE_H_

#include <cstdint>
#include <numeric>
#include <string>

#include "absl/strings/str_cat.h"
#include "xla_passes/kernel_ir/schedule.h"

namespace hlokit {

// A block fills tiles in shared memory along the input's minor dimension, then drains them along
// the output's. Both bodies have the variables (batch, row, column, depth). `fill` runs along the
// rows, `lanes` at a time, so that its row variable counts groups of `lanes`; its results are
// `lanes` elements for each tile. The part's body does the same along the columns and takes them as
// kStaged nodes.
struct TransposeSchedule {
  int64_t batches = 1;
  int64_t rows = 1;
  int64_t columns = 1;
  // A short minor dimension that stays minor.
  int depth = 1;
  int tile_size = kWarpSize;
  int lanes = 1;
  // The unroll factor of the loop that runs `fill`, so that as many loads are under way at once.
  int fill_copies = 1;
  Body fill;
  // Of a block that has the kernel to itself.
  int threads = kDefaultBlockSize;
  HLOKIT_FIELDS(batches, rows, columns, depth, tile_size, lanes, fill_copies, fill, threads)

  // The elements from one group of `lanes` columns of a tile to the next. Its padding spreads the
  // threads that follow a row over the banks: each group starts as many banks after the last as its
  // piece of one row can span.
  int pitch(ElementType type) const {
    constexpr int kRoundBytes = kSharedMemoryBanks * kBankBytes;
    const int piece = lanes * depth * ByteWidth(type);
    const int64_t banks = CeilDiv(piece + kBankBytes - std::gcd(piece, kBankBytes), kBankBytes);
    const int64_t whole_rounds = CeilDiv(int64_t{tile_size} * piece, kRoundBytes);
    return static_cast<int>((whole_rounds * kRoundBytes + banks * kBankBytes) / ByteWidth(type));
  }
  int tile_elements(ElementType type) const { return tile_size / lanes * pitch(type); }

  std::string Describe() const {
    return absl::StrCat("transpose of ", batches, "x", rows, "x", columns, "x", depth,
                        " in tiles of ", tile_size, ", ", lanes, " at a time, in ", fill_copies,
                        " copies");
  }

  int WantedThreads(bool is_alone) const { return is_alone ? threads : kDefaultBlockSize; }
  int64_t BlockCount(int) const {
    return batches * CeilDiv(rows, tile_size) * CeilDiv(columns, tile_size);
  }

  int64_t SharedBytes(const Body&) const {
    int64_t bytes = 0;
    for (size_t i = 0; i < fill.results.size(); i += lanes) {
      const ElementType type = fill.nodes[fill.results[i]].type;
      bytes += SharedArrayBytes(type, tile_elements(type));
    }
    return bytes;
  }

  Cost CostOf(const Body& body, BodyMeter meter) const {
    const Cost copies = {static_cast<double>(fill_copies), 1};
    return Repeated(meter(body, {}) + meter(fill, {}) * copies,
                    batches * rows * columns * depth / lanes);
  }

  static Folding folding() { return {}; }
  static bool fills_targets() { return false; }
};

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_KERNEL_IR_TRANSPOSE_SCHEDULE_H_
