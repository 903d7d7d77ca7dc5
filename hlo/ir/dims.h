#ifndef HLOKIT_HLO_IR_DIMS_H_
#define HLOKIT_HLO_IR_DIMS_H_

#include <algorithm>
#include <cstdint>
#include <span>

#include "hlo/ir/shape.h"

namespace hlokit {

using DimSpan = std::span<const int64_t>;

// values[positions[0]], values[positions[1]], ...
template <typename Values>
Values Pick(const Values& values, const Dims& positions) {
  Values picked;
  for (const int64_t position : positions) picked.push_back(values[position]);
  return picked;
}

inline Dims Join(Dims a, const Dims& b, const Dims& c = {}) {
  for (const Dims* part : {&b, &c}) a.insert(a.end(), part->begin(), part->end());
  return a;
}

// The dimension numbers below `rank` that are in neither list, in order.
inline Dims OtherDims(int rank, const Dims& a, const Dims& b = {}) {
  Dims others;
  for (int d = 0; d < rank; ++d) {
    if (std::ranges::count(a, d) + std::ranges::count(b, d) == 0) others.push_back(d);
  }
  return others;
}

}  // namespace hlokit

#endif  // HLOKIT_HLO_IR_DIMS_H_
