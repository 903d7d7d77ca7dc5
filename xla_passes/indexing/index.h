#ifndef HLOKIT_XLA_PASSES_INDEXING_INDEX_H_
#define HLOKIT_XLA_PASSES_INDEXING_INDEX_H_

// Indices into arrays.
//
// An index need not be inside its array: a pad asks its operand for an element at every position
// and then discards some. What is found outside is garbage, but harmless, because every op is
// total and loads are clamped. So guards stay out of indices, and reads under different guards
// still share.

#include <cstdint>
#include <span>

#include "hlo/ir/shape.h"
#include "xla_passes/indexing/expr.h"

namespace hlokit {

// No array is larger and no attribute moves an index further, which keeps expressions in range.
inline constexpr int64_t kMaxExtent = int64_t{1} << 40;

// The offset of `index`, in elements of memory.
Expr OffsetOf(ExprContext& context, const Index& index, const Shape& shape);

// The inverse of OffsetOf.
Index IndexAt(Expr offset, const Shape& shape);

// Sets the components `order` of `index` to the digits of `number`, the first the least
// significant, where component d counts up to sizes[d].
void SpreadDigits(Expr number, std::span<const int64_t> order, std::span<const int64_t> sizes,
                  Index& index);

// Where an element of `to` lies in `from`, when the two list their elements in the same sequence
// under the orders given (minor to major). Dimensions that both shapes have keep their component.
Index Reshaped(ExprContext& context, const Index& index, std::span<const int64_t> to,
               std::span<const int64_t> to_order, std::span<const int64_t> from,
               std::span<const int64_t> from_order);

// Changes `index` only where it is outside `shape`: a component with one possible value inside
// becomes that constant, and one that strays far is limited, so that ranges cannot compound.
void Normalize(Index& index, const Shape& shape);

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_INDEXING_INDEX_H_
