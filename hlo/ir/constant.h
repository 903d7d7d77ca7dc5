#ifndef HLOKIT_HLO_IR_CONSTANT_H_
#define HLOKIT_HLO_IR_CONSTANT_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "absl/base/call_once.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/shape.h"

namespace hlokit {

// The value of a constant instruction. Thread-safe.
//
// Dumps leave large constants out. Zeros in their place would let CSE merge them, so such a leaf
// gets pseudo-random values: floats in [0.25, 1), integers in [0, 8). These are made on first use,
// so a pass that never looks at them does not pay for them.
class Constant {
 public:
  explicit Constant(Literal literal);
  // `given` has an entry for each leaf of `shape`, empty if it is elided. The values that stand in
  // depend only on `seed`.
  Constant(Shape shape, std::vector<std::optional<Literal>> given, std::string_view seed);

  std::span<const Literal> leaves() const;

  bool is_elided() const { return !given_.empty(); }
  // Null if the leaf is elided.
  const Literal* given(int leaf) const;
  int leaf_count() const;

 private:
  // All three are set only if a leaf is elided.
  Shape shape_;
  std::vector<std::optional<Literal>> given_;
  uint64_t seed_ = 0;

  mutable absl::once_flag filled_;
  mutable std::vector<Literal> leaves_;
};

}  // namespace hlokit

#endif  // HLOKIT_HLO_IR_CONSTANT_H_
