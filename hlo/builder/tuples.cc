#include "hlo/builder/tuples.h"

#include <utility>
#include <vector>

namespace hlokit {

Instruction* AddTuple(Computation& computation, std::span<Instruction* const> elements) {
  std::vector<Shape> shapes;
  shapes.reserve(elements.size());
  for (const Instruction* element : elements) shapes.push_back(element->shape());
  return computation.Add(Op::kTuple, Shape::Tuple(std::move(shapes)), elements);
}

Instruction* AddTupleElement(Instruction* tuple, int64_t index, std::string_view name) {
  Instruction* element =
      tuple->parent()->Add(Op::kGetTupleElement, tuple->shape().elements()[index], {tuple}, name);
  element->Set(Attr::kIndex, index).set_location(tuple->location());
  return element;
}

}  // namespace hlokit
