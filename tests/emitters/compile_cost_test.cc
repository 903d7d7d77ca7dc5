// What keeps the back end's time linear: routines, unrolling, forced splits and shared kernels.

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/substitute.h"
#include "tests/emitters/kernel_check.h"
#include "xla_passes/common/prices.h"

namespace hlokit {
namespace {

using absl::StrCat;
using absl::Substitute;

constexpr std::string_view kSum =
    "sum { a = s32[] parameter(0) b = s32[] parameter(1) c = add(a, b) }\n";

// `line` for $0 = 0 to count - 1, with $1 = $0 + 1.
std::string Repeat(int count, std::string_view line) {
  std::string text;
  for (int i = 0; i < count; ++i) absl::StrAppend(&text, Substitute(line, i, i + 1), "\n");
  return text;
}

int64_t CountInPtx(const Compilation& compilation, std::string_view word) {
  int64_t count = 0;
  for (const CodeUnit& unit : compilation.executable.units) {
    count += std::ssize(std::vector<std::string_view>(absl::StrSplit(unit.ptx, word))) - 1;
  }
  return count;
}

TEST_CASE("Costly math is called once it repeats, and gives the same results") {
  const auto [type, op] = GENERATE(table<const char*, const char*>({{"f32", "sine(y$0)"},
                                                                    {"bf16", "cosine(y$0)"},
                                                                    {"f64", "atan2(y$0, p)"},
                                                                    {"c64", "divide(y$0, p)"},
                                                                    {"f8e4m3fn", "sine(y$0)"},
                                                                    {"s64", "remainder(y$0, p)"}}));
  const auto module = [&](int count) {
    return StrCat("body { x = ", type, "[50] parameter(0) p = ", type,
                  "[50] parameter(1) y0 = copy(x)\n",
                  Repeat(count, StrCat("z$0 = ", op, " y$1 = add(y$0, x)")), "all = tuple(",
                  Repeat(count - 1, "z$1,"), "z0) }");
  };
  const KernelCheck check = {.tolerance = {.absolute = 1e-5, .relative = 1e-5}};
  CHECK(CountInPtx(CheckKernels(module(2), check), "_routine") == 0);
  CHECK(CountInPtx(CheckKernels(module(20), check), "_routine") > 20);
}

TEST_CASE("An unrolled loop makes each of its trips once") {
  const int64_t rows = GENERATE(1, 64, 5000);
  const int64_t length = GENERATE(2, 7, 9, 23, 100, 129, 331, 1031, 2500);
  if (rows * length > 1 << 20) return;
  const int init = GENERATE(0, 5);
  const Compilation compilation =
      CheckKernels(Substitute("$0 body { x = s32[$1,$2] parameter(0) y = s32[$1] reduce(x, s32[] "
                              "constant($3)), dimensions={1}, to_apply=sum }",
                              kSum, rows, length, init),
                   {.assemble = false});
  CHECK(CountInPtx(compilation, R"(.pragma "nounroll")") > 0);
}

void CheckNoKernelIsLarge(const Compilation& compilation) {
  for (const FusionPlan& plan : compilation.program.plans) {
    CHECK(plan.kernels.size() > 1);
    for (const KernelPlan& kernel : plan.kernels) {
      size_t nodes = 0;
      for (const Body* body : BodiesOf(kernel)) nodes += body->nodes.size();
      CHECK(static_cast<double>(nodes) <= 2 * kKernelPrice);
      CHECK(static_cast<double>(kernel.arguments.size()) * kArrayPrice <= 2 * kKernelPrice);
    }
  }
}

TEST_CASE("A concatenate of more arrays than a kernel can be passed is split") {
  constexpr int kOperands = kMaxKernelArguments + 2;
  CheckNoKernelIsLarge(CheckKernels(
      StrCat("body {", Repeat(kOperands, "p$0 = s32[2] parameter($0)"), "all = concatenate(",
             Repeat(kOperands - 1, "p$1,"), "p0), dimensions={0} }"),
      {.assemble = false}));
}

TEST_CASE("Values that all stay alive are stored a few at a time") {
  constexpr int kSteps = 2000;
  std::string back;
  for (int i = kSteps; i > 0; --i)
    absl::StrAppend(&back, "g", i - 1, " = s32[8] multiply(g", i, ", x", i - 1, ")\n");
  CheckNoKernelIsLarge(CheckKernels(
      StrCat("body { x0 = s32[8] parameter(0)\n", Repeat(kSteps, "x$1 = s32[8] add(x$0, x0)"), "g",
             kSteps, " = not(x", kSteps, ")\n", back, "}"),
      {.assemble = false}));
}

// benchmarks.families.search found this one, as seed 1700.
TEST_CASE("A kernel is split in the end, however large the values that cross") {
  constexpr int kSteps = 800;
  std::string steps;
  for (int i = 0; i < kSteps; ++i)
    absl::StrAppend(&steps,
                    Substitute("x$0 = sqrt(sqrt(add(divide(x0, x$1), x$2)))\n", i + 1, i, i / 2));
  const Compilation compilation = CompileOrFail(
      StrCat("body { x0 = f32[512,512] parameter(0)\n", steps, "}"), {.assemble = false});
  CHECK(compilation.program.plans[0].cost.code <
        3 * kKernelPrice * static_cast<double>(LaunchCount(compilation)));
}

TEST_CASE("Terms that are written long before their sum do not cross the splits") {
  constexpr int kTerms = 3000;
  const Compilation compilation = CheckKernels(
      StrCat("body { s0 = s32[8] parameter(0) \n",
             Repeat(kTerms,
                    "c$1 = s32[8] broadcast(s32[] constant($1)), dimensions={} t$1 = xor(s0, c$1)"),
             Repeat(kTerms, "s$1 = s32[8] add(s$0, t$1)"), "}"),
      {.assemble = false});
  CHECK(compilation.program.plans[0].kernels.size() > 1);
  CHECK(compilation.program.plans[0].buffers.size() < 20);
}

TEST_CASE("The steps of an unrolled loop share a kernel, whatever their constants and offsets") {
  constexpr int kSteps = 40;
  const std::string steps = Repeat(kSteps, R"(step$0 {
    x = s32[8] parameter(0)
    table = s32[900] parameter(1)
    row = s32[8] slice(table), slice={[$10:$18]}
    scale = f32[8] broadcast(f32[] constant($1.5)), dimensions={}
    limit = s32[8] broadcast(s32[] constant(-$1)), dimensions={}
    scaled = s32[8] convert(multiply(f32[8] convert(s8[8] convert(x)), scale))
    y = add(xor(scaled, row), limit)
  })");
  const Compilation compilation = CheckKernels(
      StrCat(steps, "ENTRY main { x0 = s32[8] parameter(0) table = s32[900] parameter(1)\n",
             Repeat(kSteps, "x$1 = s32[8] fusion(x$0, table), kind=kLoop, calls=step$0"), "}"));
  CHECK(LaunchCount(compilation) == kSteps);
  CHECK(compilation.executable.kernels.size() == 1);
}

TEST_CASE("Kernels that divide by different constants stay apart") {
  const Compilation compilation =
      CheckKernels(StrCat(Repeat(9,
                                 "step$0 { x = s32[8] parameter(0) c = s32[8] broadcast(s32[] "
                                 "constant(1$0)), dimensions={} y = divide(x, c) }"),
                          "ENTRY main { x = s32[8] parameter(0)\n",
                          Repeat(9, "y$0 = s32[8] fusion(x), kind=kLoop, calls=step$0"),
                          "all = tuple(", Repeat(8, "y$1,"), "y0) }"));
  CHECK(compilation.executable.kernels.size() == 9);
}

}  // namespace
}  // namespace hlokit
