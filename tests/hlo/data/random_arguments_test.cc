#include "hlo/data/random_arguments.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "catch2/catch_test_macros.hpp"
#include "hlo/data/format.h"
#include "hlo/eval/interpreter.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/module.h"
#include "tests/hlo/eval/run.h"

namespace hlokit::testing {
namespace {

std::vector<Literal> ArgumentsOf(std::string_view text, uint64_t seed = 0) {
  return ValueOf(RandomArguments(*Parse(text), seed));
}

std::vector<int64_t> Integers(const Literal& literal) {
  std::vector<int64_t> values(literal.size());
  for (int64_t i = 0; i < literal.size(); ++i) values[i] = literal.GetInteger(i);
  return values;
}

template <typename Predicate>
int64_t CountFloats(const Literal& literal, Predicate predicate) {
  int64_t count = 0;
  for (int64_t i = 0; i < literal.size(); ++i) count += predicate(literal.GetFloat(i)) ? 1 : 0;
  return count;
}

TEST_CASE("arguments depend on the seed and differ from each other") {
  constexpr std::string_view kText = "ENTRY e { a = f32[8] parameter(0)  b = f32[8] parameter(1) }";
  CHECK(ArgumentsOf(kText, 1) == ArgumentsOf(kText, 1));
  CHECK(ArgumentsOf(kText, 1) != ArgumentsOf(kText, 2));
  CHECK(ArgumentsOf(kText)[0] != ArgumentsOf(kText)[1]);
}

TEST_CASE("floats stay in the domain of the ops that they reach, and only those lose their sign") {
  const std::unique_ptr<Module> module = Parse(R"(
    body {
      p = (f32[8,8], f32[8,8]) parameter(0)
      a = f32[8,8] get-tuple-element(p), index=0
      b = f32[8,8] get-tuple-element(p), index=1
      square = f32[8,8] multiply(a, a)
      sum = f32[8,8] add(square, b)
      ROOT logarithm = f32[8,8] log(sum)
    }
    ENTRY main {
      p = (f32[8,8], f32[8,8]) parameter(0)
      c = f32[8,8] parameter(1)
      d = f32[8,8] parameter(2)
      x = f32[8,8] call(p), to_apply=body
      y = f32[8,8] acosh(c)
      z = f32[8,8] cholesky(d), lower=true
      ROOT all = (f32[8,8], f32[8,8], f32[8,8]) tuple(x, y, z)
    })");
  const std::vector<Literal> arguments = ValueOf(RandomArguments(*module, 0));
  CHECK(CountFloats(arguments[0], [](double x) { return x < 0; }) > 16);
  for (const Literal& result : ValueOf(Interpret(*module, arguments))) {
    CHECK(CountFloats(result, [](double x) { return std::isfinite(x); }) == 64);
  }
}

TEST_CASE("indices cover their range, with some outside unless the program tests them") {
  const auto indices = [](std::string_view extra) {
    return Integers(ArgumentsOf(absl::StrCat(R"(ENTRY main {
        i = s32[400] parameter(0)
        table = f32[5000] parameter(1)
        rows = f32[400] gather(table, i), offset_dims={}, collapsed_slice_dims={0},
            start_index_map={0}, index_vector_dim=1, slice_sizes={1}
        )",
                                             extra, "}"))[0]);
  };
  const auto is_outside = [](int64_t i) { return i < 0 || i >= 5000; };
  const std::vector<int64_t> plain = indices("");
  CHECK(std::ranges::count_if(plain, is_outside) > 5);
  CHECK(std::ranges::count_if(plain, is_outside) < 50);
  CHECK(std::ranges::count_if(plain, [](int64_t i) { return i >= 2500; }) > 150);
  CHECK(std::ranges::none_of(indices("ok = pred[400] compare(i, i), direction=LT"), is_outside));
}

// The starts of 30 windows of 3 elements, scattered into `size` inside a fusion.
std::vector<int64_t> ScatterStarts(int size, std::string_view combine, std::string_view promise) {
  return Integers(ArgumentsOf(absl::Substitute(R"(
    combine { x = f32[] parameter(0)  y = f32[] parameter(1)  $1 }
    body {
      target = f32[$0] parameter(0)
      starts = s32[30] parameter(1)
      updates = f32[30,3] parameter(2)
      vectors = s32[30,1] reshape(starts)
      ROOT s = f32[$0] scatter(target, vectors, updates), update_window_dims={1},
          inserted_window_dims={}, scatter_dims_to_operand_dims={0}, index_vector_dim=1,
          to_apply=combine $2
    }
    ENTRY main {
      starts = s32[30] parameter(0)
      updates = f32[30,3] parameter(1)
      target = f32[$0] parameter(2)
      ROOT f = f32[$0] fusion(target, starts, updates), kind=kInput, calls=body
    })",
                                               size, combine, promise))[0]);
}

bool Overlap(std::vector<int64_t> starts) {
  std::ranges::sort(starts);
  return std::ranges::adjacent_find(starts, [](int64_t a, int64_t b) { return b - a < 3; }) !=
         starts.end();
}

TEST_CASE("a scatter's promises are kept through a fusion") {
  constexpr std::string_view kAdd = "z = f32[] add(x, y)";
  CHECK(Overlap(ScatterStarts(100, kAdd, "")));
  CHECK(std::ranges::is_sorted(ScatterStarts(100, kAdd, ", indices_are_sorted=true")));
  const std::vector<int64_t> unique = ScatterStarts(100, kAdd, ", unique_indices=true");
  CHECK_FALSE(Overlap(unique));
  CHECK_FALSE(std::ranges::is_sorted(unique));
  CHECK(std::ranges::max(unique) <= 97);
  const std::vector<int64_t> crowded =
      ScatterStarts(20, kAdd, ", unique_indices=true, indices_are_sorted=true");
  CHECK_FALSE(Overlap(crowded));
  CHECK(std::ranges::is_sorted(crowded));
}

TEST_CASE("a scatter that overwrites gets windows that do not overlap") {
  CHECK_FALSE(Overlap(ScatterStarts(100, "", "")));
}

TEST_CASE("a loop's bound is small and its step positive") {
  const std::unique_ptr<Module> module = Parse(R"(
    more {
      s = (s32[], s32[], s32[]) parameter(0)
      i = s32[] get-tuple-element(s), index=0
      n = s32[] get-tuple-element(s), index=1
      ROOT less = pred[] compare(i, n), direction=LT
    }
    advance {
      s = (s32[], s32[], s32[]) parameter(0)
      i = s32[] get-tuple-element(s), index=0
      n = s32[] get-tuple-element(s), index=1
      step = s32[] get-tuple-element(s), index=2
      next = s32[] add(i, step)
      ROOT t = (s32[], s32[], s32[]) tuple(next, n, step)
    }
    ENTRY main {
      s = (s32[], s32[], s32[]) parameter(0)
      ROOT w = (s32[], s32[], s32[]) while(s), condition=more, body=advance
    })");
  for (uint64_t seed = 0; seed < 50; ++seed) {
    CHECK(Interpret(*module, ValueOf(RandomArguments(*module, seed)), {.max_loop_iterations = 8})
              .ok());
  }
}

TEST_CASE("the initial value of a reduction is neutral") {
  const auto initial = [](std::string_view type, std::string_view op) {
    return FormatLiteral(ArgumentsOf(absl::Substitute(R"(
      f { x = $0[] parameter(0)  y = $0[] parameter(1)  z = $0[] $1(x, y) }
      ENTRY main {
        initial = $0[] parameter(0)
        a = $0[4] parameter(1)
        r = $0[] reduce(a, initial), dimensions={0}, to_apply=f
      })",
                                                      type, op))[0]);
  };
  CHECK(initial("f32", "add") == "f32[] 0");
  CHECK(initial("c64", "multiply") == "c64[] (1, 0)");
  CHECK(initial("bf16", "maximum") == "bf16[] -inf");
  CHECK(initial("f8e4m3fn", "minimum") == "f8e4m3fn[] 448");
  CHECK(initial("s8", "maximum") == "s8[] -128");
  CHECK(initial("u64", "minimum") == "u64[] 18446744073709551615");
  CHECK(initial("pred", "and") == "pred[] true");
}

}  // namespace
}  // namespace hlokit::testing
