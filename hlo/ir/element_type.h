#ifndef HLOKIT_HLO_IR_ELEMENT_TYPE_H_
#define HLOKIT_HLO_IR_ELEMENT_TYPE_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace hlokit {

enum class ElementType : uint8_t {
  kPred,
  kS1,
  kS2,
  kS4,
  kS8,
  kS16,
  kS32,
  kS64,
  kU1,
  kU2,
  kU4,
  kU8,
  kU16,
  kU32,
  kU64,
  kF4E2M1FN,
  kF8E3M4,
  kF8E4M3,
  kF8E4M3FN,
  kF8E4M3FNUZ,
  kF8E4M3B11FNUZ,
  kF8E5M2,
  kF8E5M2FNUZ,
  kF8E8M0FNU,
  kF16,
  kBF16,
  kF32,
  kF64,
  kC64,
  kC128,
  // Not the elements of an array.
  kTuple,
  kToken,
  kOpaque,
};

// Every type that an array can hold, kPred to kC128.
std::span<const ElementType> ArrayElementTypes();

// As HLO text spells it: "f32".
std::string_view ElementTypeName(ElementType type);
std::optional<ElementType> ElementTypeNamed(std::string_view name);

// The bits of one value: 4 for s4, 8 for pred, 64 for c64.
int BitWidth(ElementType type);
// The bytes of one unpacked value: at least 1.
int ByteWidth(ElementType type);

// pred is neither signed nor unsigned, and no integer.
bool IsSignedInteger(ElementType type);
bool IsUnsignedInteger(ElementType type);
bool IsInteger(ElementType type);
bool IsFloat(ElementType type);
bool IsComplex(ElementType type);

// f32 for c64, f64 for c128, and any other type itself.
ElementType ComponentType(ElementType type);

}  // namespace hlokit

#endif  // HLOKIT_HLO_IR_ELEMENT_TYPE_H_
