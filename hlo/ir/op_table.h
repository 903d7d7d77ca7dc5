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

// Checks an instruction whose operand count and attribute kinds fit its op, and returns the shape
// that it should have.
using ShapeRule = absl::StatusOr<Shape> (*)(const Instruction&);

struct OpInfo {
  Op op;
  std::string_view name;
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

}  // namespace hlokit

#endif  // HLOKIT_HLO_IR_OP_TABLE_H_
