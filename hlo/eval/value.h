#ifndef HLOKIT_HLO_EVAL_VALUE_H_
#define HLOKIT_HLO_EVAL_VALUE_H_

#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "hlo/ir/attribute.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/literal.h"

namespace hlokit::eval {

// An array, shared so that tuples, calls and loops pass it on without copying. The layout in its
// shape may be stale: only an instruction's shape says how a value lies in memory.
class Leaf {
 public:
  explicit Leaf(Literal literal)
      : owned_(std::make_shared<Literal>(std::move(literal))), literal_(owned_.get()) {}
  // Refers to a literal that outlives the run: an argument or a constant.
  explicit Leaf(const Literal* literal) : literal_(literal) {}

  const Literal& operator*() const { return *literal_; }
  const Literal* operator->() const { return literal_; }

  // A literal to modify: this one if nothing else refers to it, or else a copy.
  Literal Take() && { return owned_.use_count() == 1 ? std::move(*owned_) : Literal(*literal_); }

 private:
  std::shared_ptr<Literal> owned_;
  const Literal* literal_;
};

// The leaves of an instruction's result, depth first.
using Value = absl::InlinedVector<Leaf, 1>;

inline Value Borrow(std::span<const Literal> literals) {
  Value value;
  for (const Literal& literal : literals) value.emplace_back(&literal);
  return value;
}

inline Value Own(Literal literal) { return {Leaf(std::move(literal))}; }

inline Value Own(std::vector<Literal> literals) {
  Value value;
  for (Literal& literal : literals) value.emplace_back(std::move(literal));
  return value;
}

// The part of its operand's leaves that a get-tuple-element selects.
template <typename T>
std::span<const T> TupleElement(const Instruction& get, std::span<const T> leaves) {
  int first = 0;
  for (int64_t i = 0, index = get.integer(Attr::kIndex); i < index; ++i) {
    first += get.operand(0)->shape().elements()[i].leaf_count();
  }
  return leaves.subspan(first, get.shape().leaf_count());
}

}  // namespace hlokit::eval

#endif  // HLOKIT_HLO_EVAL_VALUE_H_
