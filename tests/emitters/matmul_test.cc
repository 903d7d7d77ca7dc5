#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>

#include "absl/strings/substitute.h"
#include "tests/emitters/kernel_check.h"

namespace hlokit {
namespace {

using absl::Substitute;

bool IsTiled(const Compilation& compilation) {
  const std::vector<KernelPlan>& kernels = compilation.program.plans.at(0).kernels;
  return !kernels.empty() && FoldingOf(kernels.back().parts.at(0)).is_tiled;
}

TEST_CASE("Products of sizes around every tile boundary") {
  const int rows = GENERATE(0, 1, 16, 33, 64);
  const int steps = GENERATE(0, 3, 16, 49);
  const int columns = GENERATE(2, 31, 65);
  CHECK(IsTiled(CheckKernels(Substitute(R"(body {
    a = s32[$0,$1] parameter(0)
    b = s32[$1,$2] parameter(1)
    ROOT c = s32[$0,$2] dot(a, b), lhs_contracting_dims={1}, rhs_contracting_dims={0}
  })",
                                        rows, steps, columns))) ==
        (rows >= 16 && steps >= 16 && columns >= 16));
}

TEST_CASE("Operands and results may lie any way, with prologues and an epilogue") {
  const std::string left = GENERATE("{3,2,1,0}", "{1,0,3,2}");
  const std::string right = GENERATE("{3,2,1,0}", "{0,3,2,1}");
  const std::string result = GENERATE("{2,1,0}", "{1,2,0}");
  CHECK(IsTiled(CheckKernels(Substitute(R"(body {
    a = s8[3,40,5,7]$0 parameter(0)
    b = s8[7,3,5,20]$1 parameter(1)
    bias = s32[20] parameter(2)
    flipped = s8[3,40,5,7]$0 not(a)
    c = s32[3,40,20]$2 dot(flipped, b), lhs_batch_dims={0}, rhs_batch_dims={1}, lhs_contracting_dims={2,3}, rhs_contracting_dims={2,0}
    biases = s32[3,40,20]$2 broadcast(bias), dimensions={2}
    ROOT sum = s32[3,40,20]$2 add(c, biases)
  })",
                                        left, right, result))));
}

TEST_CASE("Every kind of number is summed, in small tiles and large") {
  const auto [type, batches] = GENERATE(
      table<std::string, int>({{"bf16", 1}, {"f32", 17}, {"f64", 1}, {"c64", 1}, {"c128", 1}}));
  CHECK(IsTiled(CheckKernels(Substitute(R"(body {
    a = $0[$1,70,20] parameter(0)
    b = $0[$1,66,20] parameter(1)
    ROOT c = $0[$1,70,66] dot(a, b), lhs_batch_dims={0}, rhs_batch_dims={0}, lhs_contracting_dims={2}, rhs_contracting_dims={2}
  })",
                                        type, batches),
                             {.tolerance = {1e-5, 1e-5}})));
}

TEST_CASE("Only the sum of a product of floats becomes an integer") {
  const auto results = RunOnTestDevice(CompileOrFail(R"(body {
    a = f32[2] constant({1.5, 1.5})
    ROOT c = s32[] dot(a, a), lhs_contracting_dims={0}, rhs_contracting_dims={0}
  })")
                                           .executable,
                                       {});
  REQUIRE(results.ok());
  CHECK((*results)[0].GetInteger(0) == 4);
}

TEST_CASE("Convolutions are products too") {
  const auto [input, kernel, result, attributes,
              is_tiled] = GENERATE(table<std::string, std::string, std::string, std::string, bool>({
      {"2,9,8,5", "3,3,5,20", "2,9,8,20",
       "window={size=3x3 pad=1_1x1_1}, dim_labels=b01f_01io->b01f", true},
      {"2,5,9,8", "17,5,2,3", "2,17,9,2",
       "window={size=2x3 stride=2x3 pad=2_-1x0_0 lhs_dilate=2x1 rhs_dilate=1x2 rhs_reversal=0x1}, "
       "dim_labels=bf01_oi01->bf01",
       true},
      {"3,12,8", "3,4,32", "3,10,32",
       "window={size=3}, dim_labels=b0f_0io->b0f, feature_group_count=2", true},
      {"4,12,8", "3,8,32", "2,10,32",
       "window={size=3}, dim_labels=b0f_0io->b0f, batch_group_count=2", true},
      {"1,7,7,6", "3,3,1,6", "1,7,7,6",
       "window={size=3x3 pad=1_1x1_1}, dim_labels=b01f_01io->b01f, feature_group_count=6", false},
  }));
  CHECK(IsTiled(CheckKernels(Substitute(R"(body {
    x = s32[$0] parameter(0)
    w = s32[$1] parameter(1)
    ROOT y = s32[$2] convolution(x, w), $3
  })",
                                        input, kernel, result, attributes))) == is_tiled);
}

}  // namespace
}  // namespace hlokit
