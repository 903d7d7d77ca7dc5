#ifndef HLOKIT_XLA_PASSES_COMMON_SORT_NETWORK_H_
#define HLOKIT_XLA_PASSES_COMMON_SORT_NETWORK_H_

// A sort is a bitonic network in which every comparator points the same way. A merge of two sorted
// runs first compares each element with its mirror image, then with the one at half the distance,
// and so on down to neighbours. Positions past the end of a row act as infinities that never move,
// so their comparisons are just skipped.

#include <cstdint>
#include <vector>

#include "hlo/ir/instruction.h"

namespace hlokit {

// One launch. All sizes are powers of two.
struct SortPass {
  // The consecutive elements of a row that shared memory holds at once, and how many such tiles a
  // block takes.
  int tile = 1;
  int tiles_per_block = 1;
  // The lengths of the runs that it produces, from first to last.
  int64_t first_merge = 2;
  int64_t last_merge = 2;
  // If 0, it makes all steps of those merges that stay inside a tile. Otherwise it makes only the
  // step of this distance, in global memory.
  int64_t distance = 0;

  bool is_first() const { return distance == 0 && first_merge == 2; }
  int steps() const;
};

// In launch order: one if a row fits a tile, and quadratic in the logarithm of the length beyond.
std::vector<SortPass> SortPasses(const Instruction& sort);

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_COMMON_SORT_NETWORK_H_
