#ifndef HLOKIT_XLA_PASSES_MEMORY_RANGE_MAX_H_
#define HLOKIT_XLA_PASSES_MEMORY_RANGE_MAX_H_

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace hlokit {

// A row of numbers, all zero at first, that knows its largest while ranges of it change.
// It is a tree over the differences of neighbours, whose nodes know their sum and their largest
// prefix sum.
class RangeMax {
 public:
  explicit RangeMax(int size) : leaves_(std::bit_ceil(size + size_t{1})), nodes_(2 * leaves_) {}

  // To the numbers from `begin` up to `end`. Cost: logarithmic.
  void Add(int begin, int end, int64_t amount) {
    if (begin >= end || amount == 0) return;
    AddFrom(begin, amount);
    AddFrom(end, -amount);
  }

  // At least zero.
  int64_t max() const { return nodes_[1].best_prefix; }

 private:
  struct Node {
    int64_t sum = 0;
    int64_t best_prefix = 0;
  };

  void AddFrom(int place, int64_t amount) {
    size_t i = leaves_ + place;
    nodes_[i].best_prefix = nodes_[i].sum += amount;
    for (i /= 2; i > 0; i /= 2) {
      const Node& left = nodes_[2 * i];
      const Node& right = nodes_[2 * i + 1];
      nodes_[i] = {left.sum + right.sum, std::max(left.best_prefix, left.sum + right.best_prefix)};
    }
  }

  size_t leaves_;
  std::vector<Node> nodes_;
};

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_MEMORY_RANGE_MAX_H_
