#ifndef HLOKIT_HLO_IR_ATTRIBUTE_TABLE_H_
#define HLOKIT_HLO_IR_ATTRIBUTE_TABLE_H_

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string_view>

#include "hlo/ir/attribute.h"

namespace hlokit {

// How an attribute's value is held and spelled.
enum class AttrKind : uint8_t {
  kInteger,       // 3
  kBool,          // true
  kDims,          // {0,2}
  kWord,          // kLoop
  kString,        // "text", held without quotes and escapes
  kText,          // Anything with balanced brackets, held verbatim
  kComputation,   // %add
  kComputations,  // {%left, %right}
  kInstructions,  // {%first, %second}
  kSlice,         // {[0:8:2], [1:3]}
  kPadding,       // 0_1x2_2_1
  kWindow,        // {size=3x3 stride=2x2}
  kDimLabels,     // b01f_01io->b01f
};

struct AttrInfo {
  Attr attr;
  std::string_view name;
  AttrKind kind;
};

// The one description of every attribute, indexed by Attr.
std::span<const AttrInfo> AttrTable();
const AttrInfo& InfoOf(Attr attr);

// Whether `value` holds the alternative that `kind` calls for.
bool HoldsKind(const AttrValue& value, AttrKind kind);

class AttrSet {
 public:
  constexpr AttrSet() = default;
  constexpr AttrSet(std::initializer_list<Attr> attrs) {
    for (Attr attr : attrs) bits_ |= Bit(attr);
  }
  constexpr bool contains(Attr attr) const { return (bits_ & Bit(attr)) != 0; }
  constexpr bool empty() const { return bits_ == 0; }
  constexpr AttrSet operator|(AttrSet other) const {
    other.bits_ |= bits_;
    return other;
  }

 private:
  static constexpr __uint128_t Bit(Attr attr) { return __uint128_t{1} << static_cast<int>(attr); }
  __uint128_t bits_ = 0;
};

}  // namespace hlokit

#endif  // HLOKIT_HLO_IR_ATTRIBUTE_TABLE_H_
