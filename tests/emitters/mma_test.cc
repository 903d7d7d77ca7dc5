// Products on the tensor cores, and products whose steps are split.

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>
#include <random>

#include "absl/strings/match.h"
#include "absl/strings/substitute.h"
#include "emitters/backend/assembler.h"
#include "runtime/host/host_platform.h"
#include "tests/emitters/kernel_check.h"

namespace hlokit {
namespace {

using absl::Substitute;

// Small whole numbers make every order of summing exact.
std::vector<Literal> WholeNumbers(std::string_view text) {
  std::vector<Literal> arguments;
  std::mt19937 random(1);
  const Compilation compilation = CompileOrFail(text, {.assemble = false});
  for (const auto& [shape, slice] : compilation.executable.parameters) {
    Literal& argument = arguments.emplace_back(shape);
    for (int64_t i = 0; i < argument.size(); ++i)
      argument.SetFloat(i, static_cast<int>(random() % 7) - 3);
  }
  return arguments;
}

// Returns the plan. The kernels must be exact, clean under the memory check, and free of spills and
// bank conflicts.
std::string CheckProduct(std::string_view text) {
  INFO(text);
  const std::vector<Literal> arguments = WholeNumbers(text);
  const Compilation compilation = CheckKernels(text, {.arguments = arguments, .assemble = false});
  TrafficLog log;
  REQUIRE(MakeHostPlatform({.traffic = &log})
              ->Load(compilation.executable)
              .value()
              ->Run(arguments)
              .ok());
  for (const KernelTraffic& kernel : log.Take()) CHECK(kernel.traffic.bank_conflicts == 0);
  for (const CodeUnit& unit : compilation.executable.units) {
    const auto kernels = ResourcesOf(unit.ptx);
    REQUIRE(kernels.ok());
    CHECK(!kernels->empty());
    for (const auto& [name, resources] : *kernels) CHECK(resources.spilled_bytes == 0);
  }
  return PlanText(compilation);
}

struct Sizes {
  int batches;
  int rows;
  int steps;
  int columns;
};

// Each bit of `layouts` transposes one of the three arrays.
std::string Dot(std::string_view type, Sizes sizes, int layouts) {
  const auto array = [&](std::string_view element, int a, int b, int bit) {
    return Substitute("$0[$1,$2,$3]{$4,0}", element, sizes.batches, a, b,
                      (layouts >> bit & 1) == 1 ? "1,2" : "2,1");
  };
  return Substitute(
      "body { x = $0 parameter(0) y = $1 parameter(1) z = $2 dot(x, y), lhs_batch_dims={0}, "
      "rhs_batch_dims={0}, "
      "lhs_contracting_dims={2}, rhs_contracting_dims={1}, operand_precision={high,high} }",
      array(type, sizes.rows, sizes.steps, 0), array(type, sizes.steps, sizes.columns, 1),
      array("f32", sizes.rows, sizes.columns, 2));
}

TEST_CASE("Tensor cores take any sizes, layouts and batches") {
  const char* type = GENERATE("f16", "bf16", "f32");
  const Sizes sizes = GENERATE(Sizes{1, 64, 64, 64}, Sizes{1, 16, 8, 16}, Sizes{3, 72, 200, 40},
                               Sizes{2, 33, 17, 65}, Sizes{1, 70, 130, 18});
  const int layouts = GENERATE(range(0, 8));
  CHECK(
      absl::StrContains(CheckProduct(Dot(type, sizes, layouts)), "on tensor cores in tiles of 64"));
}

TEST_CASE("Many tiles are large ones") {
  const auto [type, layouts] = GENERATE(
      table<const char*, int>({{"bf16", 0}, {"f16", 7}, {"bf16", 3}, {"f32", 0}, {"f32", 3}}));
  const Sizes sizes = GENERATE(Sizes{24, 136, 72, 136}, Sizes{96, 67, 19, 101});
  CHECK(absl::StrContains(CheckProduct(Dot(type, sizes, layouts)),
                          "on tensor cores in tiles of 128"));
}

TEST_CASE("Aligned operands are copied, through a transpose too, and others are computed") {
  const auto plan_with = [](std::string_view left) {
    return CheckProduct(Substitute(R"(body {
      x = bf16[96,96] parameter(0)
      y = bf16[96,80] parameter(1)
      bias = bf16[80] parameter(2)
      left = bf16[96,96] $0
      z = bf16[96,80] dot(left, y), lhs_contracting_dims={1}, rhs_contracting_dims={0}
      biases = bf16[96,80] broadcast(bias), dimensions={1}
      result = maximum(z, biases)
    })",
                                   left));
  };
  CHECK(absl::StrContains(plan_with("copy(x)"), "along steps and copying along columns"));
  CHECK(absl::StrContains(plan_with("transpose(x), dimensions={1,0}"),
                          "copying along rows and copying along columns"));
  CHECK(absl::StrContains(plan_with("abs(x)"), "computing along steps and copying along columns"));
}

TEST_CASE("Convolutions and 8-bit floats run on tensor cores") {
  const char* text = GENERATE(
      "body { x = bf16[2,9,9,16] parameter(0) w = bf16[3,3,16,24] parameter(1) y = f32[2,9,9,24] "
      "convolution(x, w), window={size=3x3 pad=1_1x1_1}, dim_labels=b01f_01io->b01f }",
      "body { x = f16[2,3,17,17] parameter(0) w = f16[20,3,5,5] parameter(1) y = f16[2,20,9,9] "
      "convolution(x, w), window={size=5x5 stride=2x2 pad=2_2x2_2}, dim_labels=bf01_oi01->bf01 }",
      "body { x = bf16[1,20,32] parameter(0) w = bf16[3,16,48] parameter(1) y = f32[1,37,48] "
      "convolution(x, w), window={size=3 lhs_dilate=2}, dim_labels=b0f_0io->b0f, "
      "feature_group_count=2 }",
      "body { x = f8e4m3fn[40,64] parameter(0) w = f8e5m2[64,48] parameter(1) y = f32[40,48] "
      "dot(x, w), lhs_contracting_dims={1}, rhs_contracting_dims={0} }");
  CHECK(absl::StrContains(CheckProduct(text), "on tensor cores"));
}

TEST_CASE("f32 keeps all its bits unless tf32 is asked for, and an old GPU has no tensor cores") {
  const auto uses_them = [](std::string_view type, std::string_view attribute, int sm) {
    return absl::StrContains(
        PlanText(
            CheckKernels(Substitute("body { x = $0[32,32] parameter(0) y = f32[32,32] dot(x, x), "
                                    "lhs_contracting_dims={1}, rhs_contracting_dims={0}$1 }",
                                    type, attribute),
                         {.arch = {sm}, .tolerance = {.absolute = 1e-5, .relative = 1e-5}})),
        "tensor cores");
  };
  CHECK_FALSE(uses_them("f32", "", 80));
  CHECK_FALSE(uses_them("f32", ", operand_precision={highest,highest}", 80));
  CHECK(uses_them("f32", ", operand_precision={high,high}", 80));
  CHECK(uses_them("f32", ", algorithm=dot_tf32_tf32_f32", 80));
  CHECK(uses_them("f32", ", algorithm=dot_bf16_bf16_f32", 80));
  CHECK_FALSE(uses_them("f16", "", 75));
}

TEST_CASE("A NaN stays one in tf32, whatever its payload") {
  CheckKernels(
      "body { bits = u32[16,16] broadcast(u32[] constant(2139095041)), dimensions={} x = "
      "f32[16,16] bitcast-convert(bits) "
      "y = f32[16,16] parameter(0) z = f32[16,16] dot(x, abs(y)), lhs_contracting_dims={1}, "
      "rhs_contracting_dims={0}, algorithm=dot_tf32_tf32_f32 }");
}

TEST_CASE("Products of integers and of complex numbers are split too") {
  const auto [operand, result] =
      GENERATE(table<const char*, const char*>({{"s8", "s32"}, {"u8", "u8"}, {"c64", "c64"}}));
  CHECK(LaunchCount(CheckKernels(
            Substitute("body { x = $0[16,1000] parameter(0) y = $0[1000,24] parameter(1) z = "
                       "$1[16,24] dot(x, y), lhs_contracting_dims={1}, rhs_contracting_dims={0} }",
                       operand, result),
            {.tolerance = {1e-4, 1e-4}})) == 2);
}

TEST_CASE("A product with few tiles and many steps is split") {
  const char* type = GENERATE("bf16", "f32");
  const char* text = GENERATE(
      "body { x = $0[24,4096] parameter(0) y = $0[4096,40] parameter(1) z = $0[24,40] dot(x, y), "
      "lhs_contracting_dims={1}, rhs_contracting_dims={0} }",
      "body { x = $0[2053,2,24] parameter(0) y = $0[2,16,2053] parameter(1) z = "
      "f32[2,24,16]{1,0,2} dot(x, y), lhs_batch_dims={1}, rhs_batch_dims={0}, "
      "lhs_contracting_dims={0}, rhs_contracting_dims={2} }",
      "body { x = $0[3,16,800] parameter(0) y = $0[800,3,16] parameter(1) z = f32[16,16] dot(x, "
      "y), lhs_contracting_dims={0,2}, rhs_contracting_dims={1,0} }",
      "body { x = $0[1,5,5,256] parameter(0) w = $0[3,3,256,32] parameter(1) y = f32[1,5,5,32] "
      "convolution(x, w), window={size=3x3 pad=1_1x1_1}, dim_labels=b01f_01io->b01f }",
      "body { x = $0[1,256,5,5] parameter(0) w = $0[16,256,3,3] parameter(1) y = f32[1,16,5,5] "
      "convolution(x, w), window={size=3x3 pad=1_1x1_1}, dim_labels=bf01_oi01->bf01 }");
  const std::string module = Substitute(text, type);
  CHECK(LaunchCount(CheckKernels(module, {.arguments = WholeNumbers(module)})) == 2);
}

}  // namespace
}  // namespace hlokit
