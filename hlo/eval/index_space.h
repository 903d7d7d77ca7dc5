#ifndef HLOKIT_HLO_EVAL_INDEX_SPACE_H_
#define HLOKIT_HLO_EVAL_INDEX_SPACE_H_

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>

#include "hlo/ir/attribute.h"
#include "hlo/ir/dims.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/shape.h"
#include "support/arithmetic.h"

namespace hlokit::eval {

// Where an index lies among a literal's elements: at offset + sum of index[d] * strides[d].
struct View {
  // All of an array, in row-major order.
  static View Of(DimSpan dims);
  int64_t At(DimSpan index) const;

  int64_t offset = 0;
  Dims strides;
};

// Calls visit(index) for every index below `dims`, in row-major order.
template <typename Visit>
void ForEachIndex(DimSpan dims, Visit visit) {
  if (std::ranges::find(dims, 0) != dims.end()) return;
  Dims index(dims.size(), 0);
  while (true) {
    visit(DimSpan(index));
    int d = static_cast<int>(dims.size()) - 1;
    for (; d >= 0 && ++index[d] == dims[d]; --d) index[d] = 0;
    if (d < 0) return;
  }
}

// Calls visit(a.At(index), b.At(index)) for every index below `dims`, in row-major order.
template <typename Visit>
void ForEachPosition(DimSpan dims, const View& a, const View& b, Visit visit) {
  if (dims.empty()) return visit(a.offset, b.offset);
  const size_t last = dims.size() - 1;
  const int64_t count = dims[last];
  const int64_t a_step = a.strides[last];
  const int64_t b_step = b.strides[last];
  if (count == 0) return;
  ForEachIndex(dims.first(last), [&](DimSpan row) {
    const int64_t a_row = a.At(row);
    const int64_t b_row = b.At(row);
    for (int64_t i = 0; i < count; ++i) visit(a_row + i * a_step, b_row + i * b_step);
  });
}

// to[to_view.At(index)] = from[from_view.At(index)], for every index below `dims`.
void CopyBlock(DimSpan dims, const Literal& from, const View& from_view, Literal& to,
               const View& to_view);

// Element `i` of an integer literal. A u64 beyond int64_t saturates, and so stays out of bounds.
int64_t ReadIndex(const Literal& indices, int64_t i);

// The coordinate, in a dimension of `size`, under element `tap` of the window for coordinate
// `output`. Nothing if that is padding, or a hole left by base dilation.
std::optional<int64_t> UnderWindow(const WindowDim& window, int64_t size, int64_t output,
                                   int64_t tap);

}  // namespace hlokit::eval

#endif  // HLOKIT_HLO_EVAL_INDEX_SPACE_H_
