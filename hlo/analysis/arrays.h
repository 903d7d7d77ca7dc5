#ifndef HLOKIT_HLO_ANALYSIS_ARRAYS_H_
#define HLOKIT_HLO_ANALYSIS_ARRAYS_H_

#include "hlo/ir/instruction.h"

namespace hlokit {

// The shape of the instruction's first array, or a scalar if it has none. The arrays of a variadic
// op all have the same dimensions.
inline const Shape& ArrayShapeOf(const Instruction& instruction) {
  static const Shape* const kScalar = new Shape(Shape::Scalar(ElementType::kPred));
  const Shape* shape = &instruction.shape();
  while (!shape->elements().empty()) shape = &shape->elements().front();
  return shape->is_array() ? *shape : *kScalar;
}

// The elements of that array. It is a double, as the costs are that it goes into.
inline double ElementCount(const Instruction& instruction) {
  return static_cast<double>(ArrayShapeOf(instruction).element_count());
}

// Whether it is a parameter, a constant or an iota. Reading one costs no more than reading a
// stored copy of it would.
inline bool IsLeaf(const Instruction& instruction) {
  const Op op = instruction.op();
  return op == Op::kParameter || op == Op::kConstant || op == Op::kIota;
}

}  // namespace hlokit

#endif  // HLOKIT_HLO_ANALYSIS_ARRAYS_H_
