#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "absl/strings/substitute.h"
#include "tests/emitters/kernel_check.h"

namespace hlokit {
namespace {

using absl::Substitute;
using Catch::Generators::from_range;
using Catch::Matchers::ContainsSubstring;

struct Scatter {
  std::string type = "s32";
  std::string layout = "{1,0}";
  std::string op = "add(a, b)";
  int64_t rows = 9;
  int64_t updates = 40;
  int64_t window = 5;
  std::string flags;

  std::string Text() const {
    return Substitute(R"(
      combine { a = $0[] parameter(0)  b = $0[] parameter(1)  ROOT r = $0[] $2 }
      body {
        table = $0[$3,$5]$1 parameter(0)
        rows = s32[$4] parameter(1)
        updates = $0[$4,$5] parameter(2)
        ROOT result = $0[$3,$5]$1 scatter(table, rows, updates), update_window_dims={1},
            inserted_window_dims={0}, scatter_dims_to_operand_dims={0}, index_vector_dim=1, to_apply=combine $6
      })",
                      type, layout, op, rows, updates, window, flags);
  }
};

TEST_CASE("A scatter covers sizes around every boundary") {
  const int64_t updates = GENERATE(from_range(kBoundarySizes));
  const int64_t window = GENERATE(0, 1, 33);
  CheckKernels(
      Scatter{.layout = updates % 2 == 0 ? "{1,0}" : "{0,1}", .updates = updates, .window = window}
          .Text());
}

TEST_CASE("Each type and op gets an atomic instruction, a compare-and-swap loop, or one thread") {
  const auto [type, op, instruction] = GENERATE(table<std::string, std::string, std::string>({
      {"s32", "add(a, b)", "add.u32"},
      {"s64", "minimum(b, a)", "min.s64"},
      {"u32", "maximum(a, b)", "max.u32"},
      {"u32", "xor(a, b)", "xor.b32"},
      {"f32", "add(a, b)", "add.f32"},
      {"f64", "add(a, b)", "add.f64"},
      {"c128", "add(a, b)", "add.f64"},
      {"s32", "multiply(a, b)", "cas.b32"},
      {"s8", "add(a, b)", "cas.b32"},
      {"s4", "add(a, b)", "cas.b32"},
      {"pred", "or(a, b)", "cas.b32"},
      {"bf16", "maximum(a, b)", "cas.b32"},
      {"f8e4m3fn", "minimum(a, b)", "cas.b32"},
      {"f64", "maximum(a, b)", "cas.b64"},
      {"c64", "multiply(a, b)", "cas.b64"},
      {"s32", "copy(b)", "exch.b32"},
      {"u16", "copy(b)", "cas.b32"},
      {"c128", "multiply(a, b)", "st.global"},
  }));
  const Compilation compilation =
      CheckKernels(Scatter{.type = type, .op = op}.Text(), {.tolerance = {}});
  CHECK_THAT(compilation.executable.units.at(0).ptx, ContainsSubstring(instruction));
}

TEST_CASE("Half-precision sums are atomic where the target has that") {
  const auto [type, sm] = GENERATE(table<std::string, int>({{"f16", 70}, {"bf16", 90}}));
  const Compilation compilation = CheckKernels(Scatter{.type = type, .updates = 6}.Text(),
                                               {.arch = {sm}, .tolerance = {0.02, 0.02}});
  CHECK_THAT(compilation.executable.units.at(0).ptx, ContainsSubstring("add.noftz." + type));
}

TEST_CASE("Packed targets keep their neighbours") {
  const std::string flags = GENERATE("", ", unique_indices=true");
  CheckKernels(Scatter{.type = "s4", .layout = "{1,0:E(4)}", .rows = 41, .flags = flags}.Text());
}

TEST_CASE("Unique indices need no atomics") {
  const Compilation compilation =
      CheckKernels(Scatter{.rows = 100, .flags = ", unique_indices=true"}.Text());
  CHECK_THAT(compilation.executable.units.at(0).ptx, !ContainsSubstring("atom."));
}

TEST_CASE("Sorted indices are combined in runs") {
  const std::string op = GENERATE("add(a, b)", "multiply(a, b)");
  const Scatter scatter = {
      .op = op, .rows = 20, .updates = 2001, .window = 65, .flags = ", indices_are_sorted=true"};
  CHECK_THAT(PlanText(CheckKernels(scatter.Text())), ContainsSubstring("sorted scatter"));
}

TEST_CASE("Many updates are loaded as vectors, where those go to neighbouring places") {
  const auto [rows, flags] = GENERATE(table<int, std::string>(
      {{20, ""}, {20, ", indices_are_sorted=true"}, {2100, ", unique_indices=true"}}));
  const auto [type, layout, window, lanes] = GENERATE(table<std::string, std::string, int, int>({
      {"s32", "{1,0}", 64, 4},
      {"s8", "{1,0}", 66, 2},
      {"s32", "{0,1}", 64, 1},
  }));
  const Scatter scatter = {.type = type,
                           .layout = layout,
                           .rows = rows,
                           .updates = 2050,
                           .window = window,
                           .flags = flags};
  CHECK_THAT(PlanText(CheckKernels(scatter.Text())),
             ContainsSubstring(Substitute("windows of $0x$1,", window / lanes, lanes)));
}

TEST_CASE("A variadic scatter updates all its arrays, together where the combiner ties them") {
  const auto [results, mode] =
      GENERATE(table<std::string, std::string>({{"sum, top", "atomic"}, {"top, sum", "serial"}}));
  const Compilation compilation = CheckKernels(Substitute(R"(
    combine {
      a = s32[] parameter(0)  b = s32[] parameter(1)  c = s32[] parameter(2)  d = s32[] parameter(3)
      sum = s32[] add(a, c)  top = s32[] maximum(b, d)
      ROOT r = (s32[], s32[]) tuple($0)
    }
    body {
      first = s32[7] parameter(0)
      second = s32[7] not(first)
      places = s32[300] parameter(1)
      updates = s32[300] parameter(2)
      both = (s32[7], s32[7]) scatter(first, second, places, updates, updates), update_window_dims={},
          inserted_window_dims={0}, scatter_dims_to_operand_dims={0}, index_vector_dim=1, to_apply=combine
      last = s32[7] get-tuple-element(both), index=1
      ROOT result = s32[7] add(last, first)
    })",
                                                          results));
  CHECK_THAT(PlanText(compilation), ContainsSubstring(mode + " scatter"));
}

}  // namespace
}  // namespace hlokit
