// The fusions of benchmarks/families, which are built to blow up.

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "tests/emitters/kernel_check.h"
#include "tests/support/inputs.h"

namespace hlokit {
namespace {

using Catch::Generators::from_range;

struct Family {
  const char* name;
  // At most one launch for so many steps; 0 for one launch in all, at the smaller size.
  int steps_per_launch;
};

constexpr Family kFamilies[] = {
    {"chain", 0},     {"diamond", 0},    {"diamond_reshape", 0},
    {"transpose", 0}, {"quaternion", 0}, {"wide", 0},
    {"butterfly", 2}, {"concat", 4},     {"dynamic_slice", 4},
    {"gather", 4},    {"pad", 4},        {"quaternion_concat", 4},
    {"reshape", 4},   {"stencil", 4},    {"normalize", 4},
    {"sinkhorn", 1},  {"cube", 1},       {"pooling", 1},
    {"products", 1},  {"ledger", 1},
};

std::string FamilyText(std::string_view name, int size) {
  return ReadFileOrFail(absl::StrCat("benchmarks/families/", name, "_", size, ".hlo"));
}

Compilation ToPtx(std::string_view name, int size, PlanOptions plan = {}) {
  auto compilation = Compile(ParseOrFail(FamilyText(name, size)), {.pipeline = {.optimize = false},
                                                                   .passes = {.plan = plan},
                                                                   .kernels = {.ptx = true},
                                                                   .single_unit = true});
  REQUIRE(compilation.status() == absl::OkStatus());
  return *std::move(compilation);
}

int64_t PtxLines(const Compilation& compilation) {
  return std::ranges::count(compilation.executable.units.at(0).ptx, ';');
}

TEST_CASE("Each family matches the interpreter") {
  const Family family = GENERATE(from_range(kFamilies));
  CheckKernels(FamilyText(family.name, 12), {.tolerance = {1e-5, 1e-5}});
}

TEST_CASE("Four times the steps make at most six times the PTX, in few launches") {
  const Family family = GENERATE(from_range(kFamilies));
  CAPTURE(family.name);
  const int size = std::string_view(family.name) == "butterfly" ? 5 : 32;
  const Compilation small = ToPtx(family.name, size);
  const Compilation large = ToPtx(family.name, 4 * size);
  CHECK(PtxLines(large) <= 6 * PtxLines(small));
  if (family.steps_per_launch == 0) {
    CHECK(LaunchCount(small) == 1);
  } else {
    CHECK(LaunchCount(small) <=
          size / family.steps_per_launch + (family.steps_per_launch == 1 ? 1 : 0));
    CHECK(LaunchCount(large) <=
          4 * size / family.steps_per_launch + (family.steps_per_launch == 1 ? 1 : 0));
  }
}

TEST_CASE("Always inlining blows up the code, never inlining the work, and the budgets neither") {
  const Compilation bounded = ToPtx("butterfly", 12);
  const Compilation always = ToPtx("butterfly", 12, {.inline_policy = InlinePolicy::kAlways});
  const Compilation never = ToPtx("butterfly", 12, {.inline_policy = InlinePolicy::kNever});
  const auto cost = [](const Compilation& compilation) {
    return compilation.program.plans.at(0).cost;
  };
  const Cost budget = Budget(bounded.program.plans.at(0).unfused, {});

  CHECK(cost(bounded).FitsIn(budget));
  CHECK(cost(always).code > 5 * budget.code);
  CHECK(PtxLines(always) > 10 * PtxLines(bounded));
  CHECK(cost(never).code <= budget.code);
  CHECK(cost(never).work > 20 * budget.work);
  // LLVM must not have undone the calls.
  CHECK(PtxLines(never) < 2 * PtxLines(bounded));
}

TEST_CASE("The controls still give the right answer") {
  const InlinePolicy policy = GENERATE(InlinePolicy::kAlways, InlinePolicy::kNever);
  CheckKernels(FamilyText("butterfly", 5),
               {.plan = {.inline_policy = policy}, .tolerance = {1e-5, 1e-5}});
}

TEST_CASE("A called function hands on its value in every type") {
  const std::string type =
      GENERATE("s4", "u8", "s16", "u64", "f8e4m3fn", "f16", "bf16", "f32", "f64", "c64", "c128");
  CAPTURE(type);
  // The scatter reads its update before it checks the index, and uses it after.
  constexpr std::string_view kText = R"(
second {
  a = $0[] parameter(0)
  ROOT b = $0[] parameter(1)
}
fused {
  x = $0[8] parameter(0)
  places = s32[8,1] iota(), iota_dimension=0
  twice = $0[8] add(x, x)
  turned = $0[8] reverse(twice), dimensions={0}
  updates = $0[8] subtract(twice, turned)
  ROOT y = $0[8] scatter(x, places, updates), update_window_dims={}, inserted_window_dims={0},
    scatter_dims_to_operand_dims={0}, index_vector_dim=1, unique_indices=true, to_apply=second
}
ENTRY main {
  x = $0[8] parameter(0)
  ROOT y = $0[8] fusion(x), kind=kInput, calls=fused
})";
  CheckKernels(absl::Substitute(kText, type), {.plan = {.inline_policy = InlinePolicy::kNever}});
}

}  // namespace
}  // namespace hlokit
