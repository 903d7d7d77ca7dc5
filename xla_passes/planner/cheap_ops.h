#ifndef HLOKIT_XLA_PASSES_PLANNER_CHEAP_OPS_H_
#define HLOKIT_XLA_PASSES_PLANNER_CHEAP_OPS_H_

#include <algorithm>

#include "hlo/ir/op.h"

namespace hlokit {

// Takes much less time than loading an element does.
constexpr bool IsCheap(Op op) {
  constexpr Op kOps[] = {Op::kAbs,          Op::kAdd,      Op::kAnd,     Op::kBitcastConvert,
                         Op::kClamp,        Op::kCompare,  Op::kConvert, Op::kDivide,
                         Op::kDynamicSlice, Op::kMaximum,  Op::kMinimum, Op::kMultiply,
                         Op::kNegate,       Op::kNot,      Op::kOr,      Op::kPad,
                         Op::kSelect,       Op::kSubtract, Op::kXor};
  return std::ranges::count(kOps, op) > 0;
}

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_PLANNER_CHEAP_OPS_H_
