#include <algorithm>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "catch2/catch_test_macros.hpp"
#include "hlo/text/parser.h"
#include "hlo/text/printer.h"
#include "tests/support/inputs.h"

namespace hlokit {
namespace {

// Every pattern of a type of up to 16 bits, and random ones of a wider type.
Literal ManyPatterns(ElementType type) {
  Literal literal(Shape::Array(type, Dims{2, 1 << (std::min(BitWidth(type), 16) - 1)}));
  std::mt19937 random(1);
  if (BitWidth(type) > 16) {
    std::ranges::generate(literal.bytes(), [&] { return static_cast<std::byte>(random()); });
  } else {
    for (int64_t i = 0; i < literal.size(); ++i) literal.SetBits(i, i);
  }
  return literal;
}

TEST_CASE("constants of every type come back bit for bit") {
  for (const ElementType type : ArrayElementTypes()) {
    CAPTURE(ElementTypeName(type));
    Module module("m");
    module.set_entry(module.AddComputation("e"));
    module.entry()->set_root(module.entry()->AddConstant(ManyPatterns(type)));
    CHECK((ParseOrFail(PrintModule(module))->entry()->root()->literal() ==
           module.entry()->root()->literal()));
  }
}

TEST_CASE("floats are read as XLA reads them") {
  const auto module =
      ParseOrFail("c = f32[6] constant(f32[6] {1, -0, -0.0, -inf, nan, -nan(0x12)})");
  const Literal& literal = module->entry()->root()->literal();
  std::vector<uint64_t> bits(literal.size());
  for (size_t i = 0; i < bits.size(); ++i) bits[i] = literal.GetBits(static_cast<int64_t>(i));
  CHECK(bits ==
        std::vector<uint64_t>{0x3f800000, 0, 0x80000000, 0xff800000, 0x7fc00000, 0xff800012});
}

TEST_CASE("elided constants get distinct, tame values and one warning") {
  std::vector<std::string> warnings;
  const auto module = ParseModule(R"(e {
    a = bf16[16] constant({...})
    b = bf16[16] constant({...})
    c = (s32[16], s32[]) constant(({...}, 99))
    huge = f32[1000000,1000000] constant({...}) })",
                                  {.warnings = &warnings});
  REQUIRE(module.ok());
  REQUIRE(warnings.size() == 1);
  CHECK(warnings[0].starts_with("<text>:2:5: 4 constants are elided"));
  const Literal& a = FindOrFail(**module, "a")->literal();
  const auto c = FindOrFail(**module, "c")->literals();
  CHECK(a != FindOrFail(**module, "b")->literal());
  for (int i = 0; i < 16; ++i) {
    CHECK((a.GetFloat(i) > 0 && a.GetFloat(i) <= 1));
    CHECK(c[0].GetBits(i) < 8);
  }
  CHECK(c[1].GetInteger(0) == 99);
  CHECK(absl::StrContains(PrintModule(**module), "constant(({...}, 99))"));
}

}  // namespace
}  // namespace hlokit
