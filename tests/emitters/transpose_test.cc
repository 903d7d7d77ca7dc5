#include <algorithm>
#include <array>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/substitute.h"
#include "tests/emitters/kernel_check.h"

namespace hlokit {
namespace {

using absl::Substitute;
using Catch::Generators::from_range;
using Catch::Matchers::ContainsSubstring;

bool IsTiled(const Compilation& compilation) {
  return PlanText(compilation).find("schedule kernel 0: transpose") != std::string::npos;
}

TEST_CASE("Tiles cover sizes around every boundary") {
  const int64_t rows = GENERATE(from_range(kBoundarySizes));
  const int64_t columns = GENERATE(16, 33, 64);
  CHECK(IsTiled(CheckKernels(Substitute(R"(body {
    x = s32[2,$0,$1] parameter(0)
    ROOT t = s32[2,$1,$0] transpose(x), dimensions={0,2,1}
  })",
                                        rows, columns))) == (rows >= 16));
}

TEST_CASE("Tiles hold every width, narrow ones a word at a time") {
  const std::string type = GENERATE("pred", "s8", "bf16", "f64", "c128");
  const int rows = GENERATE(30, 68, 129);
  CHECK(IsTiled(CheckKernels(Substitute(R"(body {
    x = $0[$1,3,132] parameter(0)
    ROOT t = $0[132,3,$1] transpose(x), dimensions={2,1,0}
  })",
                                        type, rows))));
}

TEST_CASE("Packed elements are tiled where threads can store whole bytes") {
  const auto [type, bits] = GENERATE(table<std::string, int>({{"s4", 4}, {"u2", 2}}));
  const int rows = GENERATE(33, 34, 68);
  CHECK(IsTiled(CheckKernels(Substitute(R"(body {
    x = $0[$2,40]{1,0:E($1)} parameter(0)
    ROOT t = $0[40,$2]{1,0:E($1)} transpose(x), dimensions={1,0}
  })",
                                        type, bits, rows))) == (rows * bits % 8 == 0));
}

TEST_CASE("Every order of four short dimensions is right, and tiled if the minor one moves") {
  const std::string type = GENERATE("s8", "s32");
  const std::array<int, 4> sizes = {10, 9, 12, 8};
  const auto append_size = [&](std::string* out, int d) { absl::StrAppend(out, sizes.at(d)); };
  std::array<int, 4> order = {0, 1, 2, 3};
  while (std::ranges::next_permutation(order).found) {
    const std::string text = Substitute(
        "body { x = $0[$1] parameter(0)  ROOT t = $0[$2] transpose(x), dimensions={$3} }", type,
        absl::StrJoin(sizes, ","), absl::StrJoin(order, ",", append_size),
        absl::StrJoin(order, ","));
    CAPTURE(text);
    CHECK((IsTiled(CheckKernels(text, {.assemble = false})) || order.back() == 3));
  }
}

TEST_CASE("A short minor dimension rides along, and a change of layout is a transpose") {
  CHECK(
      IsTiled(CheckKernels("body { x = s8[45,70,3] parameter(0)  ROOT t = s8[70,45,3] "
                           "transpose(x), dimensions={1,0,2} }")));
  CHECK(IsTiled(CheckKernels(
      "body { x = s32[5,40,50]{1,2,0} parameter(0)  ROOT t = s32[5,40,50]{2,0,1} copy(x) }")));
}

TEST_CASE("Prologues, epilogues and side outputs share the tiles' kernel") {
  const Compilation compilation = CheckKernels(R"(body {
    x = s32[50,70] parameter(0)
    y = s32[70,50] parameter(1)
    before = s32[50,70] multiply(x, x)
    first = s32[70,50] transpose(before), dimensions={1,0}
    narrow = s8[50,70] convert(x)
    second = s8[70,50] transpose(narrow), dimensions={1,0}
    after = s32[70,50] add(first, y)
    flat = s32[3500] reshape(after)
    ROOT all = (s32[3500], s8[70,50], s32[50,70]) tuple(flat, second, before)
  })");
  CHECK(LaunchCount(compilation) == 1);
  CHECK(IsTiled(compilation));
}

TEST_CASE("Tiles work in the large block of a reduction beside them") {
  const Compilation compilation = CheckKernels(R"(
    add { a = s16[] parameter(0)  b = s16[] parameter(1)  ROOT r = s16[] add(a, b) }
    body {
      x = s16[20,30] parameter(0)
      y = s16[2,16384] parameter(1)
      zero = s16[] constant(0)
      t = s16[30,20] transpose(x), dimensions={1,0}
      sums = s16[2] reduce(y, zero), dimensions={1}, to_apply=add
      ROOT both = (s16[30,20], s16[2]) tuple(t, sums)
    })");
  CHECK(IsTiled(compilation));
  CHECK_THAT(PlanText(compilation), ContainsSubstring("threads=512"));
}

}  // namespace
}  // namespace hlokit
