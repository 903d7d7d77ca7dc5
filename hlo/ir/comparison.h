#ifndef HLOKIT_HLO_IR_COMPARISON_H_
#define HLOKIT_HLO_IR_COMPARISON_H_

#include <string>

#include "hlo/ir/instruction.h"

namespace hlokit {

// How a compare orders floats.
enum class FloatOrder : uint8_t {
  kPartial,  // NaN is unordered.
  kTotal,    // -NaN < -inf < ... < -0 < +0 < ... < inf < NaN
  kWeak,     // The zeros are equal, and so are all NaNs, which come last.
};

inline FloatOrder OrderOf(const Instruction& compare) {
  const std::string_view order = compare.text(Attr::kOrder);
  if (order == "WEAK") return FloatOrder::kWeak;
  const bool is_total = order == "TOTAL" || compare.text(Attr::kType) == "TOTALORDER";
  return is_total ? FloatOrder::kTotal : FloatOrder::kPartial;
}

// Newer XLA says `order=TOTAL` for `type=TOTALORDER`. Readers take the spelling that every XLA
// knows.
inline void RespellOrder(Instruction& compare) {
  const std::string_view order = compare.text(Attr::kOrder);
  if (order != "TOTAL" && order != "PARTIAL") return;
  const bool has_nans = IsFloat(ComponentType(compare.operand(0)->shape().type()));
  if (has_nans && order == "TOTAL") compare.Set(Attr::kType, std::string("TOTALORDER"));
  compare.Erase(Attr::kOrder);
}

}  // namespace hlokit

#endif  // HLOKIT_HLO_IR_COMPARISON_H_
