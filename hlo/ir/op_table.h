#ifndef HLOKIT_HLO_IR_OP_TABLE_H_
#define HLOKIT_HLO_IR_OP_TABLE_H_

#include <cstdint>
#include <limits>
#include <span>
#include <string_view>

#include "absl/status/statusor.h"
#include "hlo/ir/attribute_table.h"
#include "hlo/ir/op.h"
#include "hlo/ir/shape.h"

namespace hlokit {

struct Arity {
  static constexpr int kUnlimited = std::numeric_limits<int>::max();
  int min;
  int max;
};

enum class Effects : uint8_t {
  kNone,  // Beyond those of the computations that it calls.
  kSome,
};

// The classes of ops that passes ask about, as bits.
enum class Trait : uint16_t {
  kElementwise = 1 << 0,
  // Each element is an element of the only operand, at an index that is known when compiling.
  kStaticMove = 1 << 1,
  // Each element folds many terms: a reduce, a reduce-window or a contraction.
  kFold = 1 << 2,
  // A dot or a convolution.
  kContraction = 1 << 3,
  kCollective = 1 << 4,
  // It takes about one operation for each element that it reads.
  kLight = 1 << 5,
  // It takes much less time than loading an element does.
  kCheap = 1 << 6,
  // It reads its operands by logical index alone, so their layouts cannot matter to it.
  kIgnoresLayouts = 1 << 7,
  // A kernel can compute it. `expand` rewrites most other ops into such ops.
  kInKernel = 1 << 8,
  // On scalars it is an elementwise op or no op at all, so a combiner may have it.
  kInCombiner = 1 << 9,
};

constexpr Trait operator|(Trait a, Trait b) {
  return static_cast<Trait>(static_cast<uint16_t>(a) | static_cast<uint16_t>(b));
}

// Checks an instruction whose operand count and attribute kinds fit its op, and returns the shape
// that it should have.
using ShapeRule = absl::StatusOr<Shape> (*)(const Instruction&);

struct OpInfo {
  Op op;
  std::string_view name;
  Trait traits;
  Arity arity;
  ShapeRule rule;
  AttrSet required;
  AttrSet optional;
  Effects effects = Effects::kNone;

  // Whether the op models `attr`. Any other attribute is kept verbatim.
  bool Allows(Attr attr) const;
};

// The one description of every op, indexed by Op.
std::span<const OpInfo> OpTable();
const OpInfo& InfoOf(Op op);

bool HasTrait(Op op, Trait trait);

}  // namespace hlokit

#endif  // HLOKIT_HLO_IR_OP_TABLE_H_
