#include "hlo/ir/element_type.h"

#include <array>
#include <cstddef>
#include <iterator>

#include "absl/base/no_destructor.h"
#include "absl/container/flat_hash_map.h"

namespace hlokit {
namespace {

using enum ElementType;

struct TypeInfo {
  std::string_view name;
  int bits;
};

// Indexed by ElementType.
constexpr TypeInfo kTypes[] = {
    {"pred", 8},     {"s1", 1},         {"s2", 2},
    {"s4", 4},       {"s8", 8},         {"s16", 16},
    {"s32", 32},     {"s64", 64},       {"u1", 1},
    {"u2", 2},       {"u4", 4},         {"u8", 8},
    {"u16", 16},     {"u32", 32},       {"u64", 64},
    {"f4e2m1fn", 4}, {"f8e3m4", 8},     {"f8e4m3", 8},
    {"f8e4m3fn", 8}, {"f8e4m3fnuz", 8}, {"f8e4m3b11fnuz", 8},
    {"f8e5m2", 8},   {"f8e5m2fnuz", 8}, {"f8e8m0fnu", 8},
    {"f16", 16},     {"bf16", 16},      {"f32", 32},
    {"f64", 64},     {"c64", 64},       {"c128", 128},
    {"tuple", 0},    {"token", 0},      {"opaque", 0},
};
static_assert(std::size(kTypes) == static_cast<size_t>(kOpaque) + 1);

constexpr auto kArrayTypes = [] {
  std::array<ElementType, static_cast<size_t>(kTuple)> types;
  for (size_t i = 0; i < types.size(); ++i) types[i] = static_cast<ElementType>(i);
  return types;
}();

}  // namespace

std::span<const ElementType> ArrayElementTypes() { return kArrayTypes; }

std::string_view ElementTypeName(ElementType type) {
  return kTypes[static_cast<size_t>(type)].name;
}

std::optional<ElementType> ElementTypeNamed(std::string_view name) {
  static const absl::NoDestructor kByName([] {
    absl::flat_hash_map<std::string_view, ElementType> by_name;
    for (size_t i = 0; i < std::size(kTypes); ++i) {
      by_name.emplace(kTypes[i].name, static_cast<ElementType>(i));
    }
    return by_name;
  }());
  const auto found = kByName->find(name);
  if (found == kByName->end()) return std::nullopt;
  return found->second;
}

int BitWidth(ElementType type) { return kTypes[static_cast<size_t>(type)].bits; }

int ByteWidth(ElementType type) { return BitWidth(type) <= 8 ? 1 : BitWidth(type) / 8; }

bool IsSignedInteger(ElementType type) { return type >= kS1 && type <= kS64; }
bool IsUnsignedInteger(ElementType type) { return type >= kU1 && type <= kU64; }
bool IsInteger(ElementType type) { return type >= kS1 && type <= kU64; }
bool IsFloat(ElementType type) { return type >= kF4E2M1FN && type <= kF64; }
bool IsComplex(ElementType type) { return type == kC64 || type == kC128; }

ElementType ComponentType(ElementType type) {
  if (type == kC64) return kF32;
  return type == kC128 ? kF64 : type;
}

}  // namespace hlokit
