#ifndef HLOKIT_XLA_PASSES_KERNEL_IR_SORT_SCHEDULE_H_
#define HLOKIT_XLA_PASSES_KERNEL_IR_SORT_SCHEDULE_H_

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "hlo/analysis/folds.h"
#include "xla_passes/common/sort_network.h"
#include "xla_passes/kernel_ir/schedule.h"

namespace hlokit {

// Both bodies have the variables (row, position), and a result for each of the sort's operands. The
// part's body yields the elements, and `offsets` where they go.
struct SortSchedule {
  SortPass pass;
  int64_t rows = 1;
  int64_t length = 1;
  const Computation* comparator = nullptr;
  // Buffer numbers until AssembleKernel, and then argument numbers; -1 for an array that nothing
  // needs.
  std::vector<int> targets;
  Body offsets;
  HLOKIT_FIELDS(pass, rows, length, comparator, targets, offsets)

  // For a step in global memory.
  int64_t pairs_per_row() const { return CeilDiv(length, 2 * pass.distance) * pass.distance; }

  std::string Describe() const {
    const std::string merges = absl::StrCat("sort of ", rows, " rows of ", length, ", merges ",
                                            pass.first_merge, " to ", pass.last_merge);
    if (pass.distance > 0) return absl::StrCat(merges, " at distance ", pass.distance);
    return absl::StrCat(merges, " in ", pass.tiles_per_block, " tiles of ", pass.tile);
  }

  int WantedThreads(bool is_alone) const {
    constexpr int kMaxThreads = 512;
    if (pass.distance > 0) return BlockSizeFor(rows * pairs_per_row(), is_alone);
    return std::clamp(pass.tile / 2, kDefaultBlockSize, kMaxThreads);
  }

  int64_t BlockCount(int threads) const {
    if (pass.distance > 0) return CeilDiv(rows * pairs_per_row(), threads);
    return CeilDiv(rows * CeilDiv(length, pass.tile), pass.tiles_per_block);
  }

  int64_t SharedBytes(const Body& body) const {
    if (pass.distance > 0) return 0;
    int64_t bytes = 0;
    for (const NodeId result : body.results) {
      bytes += SharedArrayBytes(body.nodes[result].type, int64_t{pass.tile} * pass.tiles_per_block);
    }
    return bytes;
  }

  Cost CostOf(const Body& body, BodyMeter meter) const {
    Cost element = meter(body, {}) + meter(offsets, {});
    // A step in global memory has a copy of the bodies for each side.
    if (pass.distance > 0) element.code *= 2;
    const double size = CombinerSize(*comparator);
    return Repeated(element + Cost{2 * size, size * pass.steps()}, rows * length);
  }

  static Folding folding() { return {}; }
  bool fills_targets() const { return pass.is_first(); }
};

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_KERNEL_IR_SORT_SCHEDULE_H_
