#include "hlo/analysis/leaf_offsets.h"

namespace hlokit {

LeafRange LeafOffsets::At(const Shape& shape, std::span<const int64_t> path) {
  const Shape* part = &shape;
  int first = 0;
  for (const int64_t index : path) {
    std::vector<int>& offsets = offsets_[part];
    if (offsets.empty()) {
      offsets.push_back(0);
      for (const Shape& element : part->elements()) {
        offsets.push_back(offsets.back() + element.leaf_count());
      }
    }
    first += offsets[index];
    part = &part->elements()[index];
  }
  return {first, part->leaf_count()};
}

LeafRange LeafOffsets::OfElement(const Instruction& element) {
  const int64_t index = element.integer(Attr::kIndex);
  return At(element.operand(0)->shape(), {&index, 1});
}

}  // namespace hlokit
