#ifndef HLOKIT_HLO_ANALYSIS_LEAF_OFFSETS_H_
#define HLOKIT_HLO_ANALYSIS_LEAF_OFFSETS_H_

#include <cstdint>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "hlo/ir/instruction.h"

namespace hlokit {

struct LeafRange {
  int first = 0;
  int count = 0;
};

// Finds a part of a tuple among the tuple's leaves. Each tuple is counted once, so that taking
// every element of a wide one is linear. The shapes must outlive this, unchanged.
class LeafOffsets {
 public:
  // `path` leads through nested tuples.
  LeafRange At(const Shape& shape, std::span<const int64_t> path);
  // The leaves of its operand that a get-tuple-element takes.
  LeafRange OfElement(const Instruction& element);

 private:
  absl::flat_hash_map<const Shape*, std::vector<int>> offsets_;
};

}  // namespace hlokit

#endif  // HLOKIT_HLO_ANALYSIS_LEAF_OFFSETS_H_
