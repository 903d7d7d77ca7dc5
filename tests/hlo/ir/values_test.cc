#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <vector>

#include "catch2/catch_test_macros.hpp"
#include "hlo/ir/float_format.h"
#include "hlo/ir/literal.h"

namespace hlokit {
namespace {

using enum ElementType;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

TEST_CASE("a narrow float rounds to its nearest value, ties to even") {
  for (const ElementType type : ArrayElementTypes()) {
    if (!IsFloat(type) || BitWidth(type) > 16 || !FormatOf(type).has_sign) continue;
    CAPTURE(ElementTypeName(type));
    const uint64_t sign = uint64_t{1} << (BitWidth(type) - 1);
    int wrong = 0;
    for (uint64_t bits = 0; bits + 1 < sign && std::isfinite(DecodeFloat(type, bits + 1)); ++bits) {
      const double high = DecodeFloat(type, bits + 1);
      const double middle = (DecodeFloat(type, bits) + high) / 2;
      const bool right = EncodeFloat(type, high) == bits + 1 &&
                         EncodeFloat(type, -high) == (sign | (bits + 1)) &&
                         EncodeFloat(type, std::nextafter(middle, 0.0)) == bits &&
                         EncodeFloat(type, std::nextafter(middle, kInfinity)) == bits + 1 &&
                         EncodeFloat(type, middle) == bits + (bits % 2);
      wrong += right ? 0 : 1;
    }
    CHECK(wrong == 0);
  }
}

TEST_CASE("each format has its own range and special values") {
  struct Case {
    ElementType type;
    double value;
    uint64_t bits;
  };
  constexpr Case kCases[] = {
      {kF16, 65504, 0x7bff},        {kF16, 65520, 0x7c00},         {kBF16, 1, 0x3f80},
      {kBF16, -1e300, 0xff80},      {kF8E5M2, 57344, 0x7b},        {kF8E5M2, kNan, 0x7e},
      {kF8E4M3, 240, 0x77},         {kF8E3M4, 15.5, 0x6f},         {kF8E4M3FN, 464, 0x7e},
      {kF8E4M3FN, 465, 0x7f},       {kF8E4M3FN, -kInfinity, 0xff}, {kF8E4M3FNUZ, 240, 0x7f},
      {kF8E4M3FNUZ, -0.0, 0},       {kF8E4M3B11FNUZ, 30, 0x7f},    {kF8E5M2FNUZ, kInfinity, 0x80},
      {kF4E2M1FN, -kInfinity, 0xf}, {kF4E2M1FN, kNan, 0x8},        {kF8E8M0FNU, 1.5, 128},
      {kF8E8M0FNU, 0, 0xff},        {kF8E8M0FNU, -1, 0xff},        {kF8E8M0FNU, 1e-50, 0},
  };
  for (const auto& [type, value, bits] : kCases) {
    CAPTURE(ElementTypeName(type), value);
    CHECK(EncodeFloat(type, value) == bits);
  }
}

TEST_CASE("a literal is packed in its layout's order, low bits first") {
  const Shape packed = Shape::Array(kS4, Dims{2, 3}, {.minor_to_major = {0, 1}, .element_bits = 4});
  Literal literal(packed);
  for (int i = 0; i < 6; ++i) literal.SetInteger(i, i - 2);  // {{-2, -1, 0}, {1, 2, 3}}
  std::vector<std::byte> memory(packed.byte_size());
  WriteInLayout(literal, packed, memory);
  CHECK(memory == std::vector{std::byte{0x1e}, std::byte{0x2f}, std::byte{0x30}});
  CHECK(ReadFromLayout(packed, memory) == literal);
}

TEST_CASE("every type survives a trip through a permuted layout") {
  for (const ElementType type : ArrayElementTypes()) {
    const Shape shape = Shape::Array(type, Dims{2, 3, 4}, {{1, 2, 0}});
    Literal literal(shape);
    for (int i = 0; i < literal.size(); ++i) {
      IsComplex(type) ? literal.SetComplex(i, {1.0 * i, -1}) : literal.SetBits(i, i % 3);
    }
    std::vector<std::byte> memory(shape.byte_size());
    WriteInLayout(literal, shape, memory);
    CHECK_FALSE(std::ranges::equal(memory, literal.bytes()));
    CHECK(ReadFromLayout(shape, memory) == literal);
    CHECK_FALSE(literal.IsSplat());
  }
}

}  // namespace
}  // namespace hlokit
