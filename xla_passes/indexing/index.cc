#include "xla_passes/indexing/index.h"

#include <algorithm>
#include <utility>

namespace hlokit {
namespace {

// The offsets of a small array may stray this far from it.
constexpr int64_t kStrayElements = int64_t{1} << 20;

Expr JoinDigits(ExprContext& context, const Index& index, std::span<const int64_t> order,
                std::span<const int64_t> sizes) {
  Terms terms;
  int64_t constant = 0;
  int64_t stride = 1;
  for (const int64_t d : order) {
    for (const Term& term : index[d].terms()) {
      terms.push_back({term.atom, term.coefficient * stride});
    }
    constant += index[d].constant() * stride;
    stride *= sizes[d];
  }
  return context.Sum(std::move(terms), constant);
}

}  // namespace

Expr OffsetOf(ExprContext& context, const Index& index, const Shape& shape) {
  return JoinDigits(context, index, shape.layout().minor_to_major, shape.dims());
}

Index IndexAt(Expr offset, const Shape& shape) {
  Index index(shape.rank());
  SpreadDigits(offset, shape.layout().minor_to_major, shape.dims(), index);
  return index;
}

void SpreadDigits(Expr number, std::span<const int64_t> order, std::span<const int64_t> sizes,
                  Index& index) {
  auto digits_left = std::ranges::count_if(order, [&](int64_t d) { return sizes[d] > 1; });
  for (const int64_t d : order) {
    if (sizes[d] <= 1) {
      index[d] = number.context().Constant(0);
    } else if (--digits_left == 0) {
      index[d] = number;
    } else {
      index[d] = Mod(number, sizes[d]);
      number = FloorDiv(number, sizes[d]);
    }
  }
}

Index Reshaped(ExprContext& context, const Index& index, std::span<const int64_t> to,
               std::span<const int64_t> to_order, std::span<const int64_t> from,
               std::span<const int64_t> from_order) {
  Index result(from.size(), context.Constant(0));
  // Each round takes the fewest dimensions from both sides that hold equally many elements.
  while (!to_order.empty() && !from_order.empty()) {
    size_t to_count = 1;
    size_t from_count = 1;
    int64_t to_size = to[to_order[0]];
    int64_t from_size = from[from_order[0]];
    while (to_size != from_size) {
      if (to_size < from_size) {
        to_size *= to[to_order[to_count++]];
      } else {
        from_size *= from[from_order[from_count++]];
      }
    }
    SpreadDigits(JoinDigits(context, index, to_order.first(to_count), to),
                 from_order.first(from_count), from, result);
    to_order = to_order.subspan(to_count);
    from_order = from_order.subspan(from_count);
  }
  return result;
}

void Normalize(Index& index, const Shape& shape) {
  for (int d = 0; d < shape.rank(); ++d) {
    const int64_t last = shape.dim(d) - 1;
    const Interval range = index[d].range();
    const Interval inside = range.Intersect({0, last});
    if (inside == range) continue;
    if (inside.empty() || inside.is_point()) {
      index[d] = index[d].context().Constant(inside.empty() ? 0 : inside.min);
      continue;
    }
    const int64_t elements = std::clamp<int64_t>(shape.element_count(), 1, kStrayElements);
    const int64_t stray = shape.dim(d) * (kStrayElements / elements);
    if (!range.IsWithin({-stray, last + stray})) index[d] = Limit(index[d], last);
  }
}

}  // namespace hlokit
