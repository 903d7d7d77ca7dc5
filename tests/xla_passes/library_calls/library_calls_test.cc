// Each call is compared with HLO that says what its library documents. The suite `gpu` of
// tests/integration runs the calls that XLA:GPU writes, and `sweep` the solvers that JAX calls.

#include "xla_passes/library_calls/library_calls.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "catch2/catch_test_macros.hpp"
#include "catch2/generators/catch_generators.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "hlo/data/compare.h"
#include "hlo/data/random_arguments.h"
#include "hlo/data/random_stream.h"
#include "hlo/eval/interpreter.h"
#include "hlo/ir/verifier.h"
#include "tests/support/inputs.h"
#include "tests/support/value_of.h"

namespace hlokit {
namespace {

using Catch::Matchers::ContainsSubstring;

constexpr std::string_view kCombiners = R"(
sum { a = f32[] parameter(0) b = f32[] parameter(1) ROOT c = add(a, b) }
later { a = s8[] parameter(0) b = s8[] parameter(1) c = f32[] parameter(2) d = f32[] parameter(3)
        ROOT e = compare(a, b), direction=GT }
)";

std::unique_ptr<Module> ModuleWith(std::string_view body) {
  return ParseOrFail(absl::StrCat(kCombiners, "ENTRY main {\n", body, "\n}"));
}

// `body` ends in a tuple whose two halves must be equal.
void CheckHalves(std::string_view body) {
  INFO(body);
  const std::unique_ptr<Module> module = ModuleWith(body);
  REQUIRE(ValueOf(ExpandLibraryCalls(*module)));
  REQUIRE(Verify(*module) == absl::OkStatus());
  const std::vector<Literal> results =
      ValueOf(Interpret(*module, ValueOf(RandomArguments(*module, 1))));
  const size_t half = results.size() / 2;
  const std::optional<std::string> mismatch =
      DescribeMismatch(std::span(results).first(half), std::span(results).last(half),
                       {.absolute = 1e-4, .relative = 1e-4});
  INFO(mismatch.value_or(""));
  CHECK_FALSE(mismatch);
}

constexpr std::string_view kMatrixProduct =
    R"("dot_dimension_numbers":{"lhs_contracting_dimensions":["1"],"rhs_contracting_dimensions":["0"]})";

TEST_CASE("cuBLASLt scales, adds a matrix and a bias, and keeps what it activates") {
  CheckHalves(absl::Substitute(R"(
    a = f32[3,4] parameter(0) b = f32[4,5] parameter(1) c = f32[3,5] parameter(2) bias = f32[5] parameter(3)
    call = (f32[3,5], f32[3,5], s8[64]) custom-call(a, b, c, bias), custom_call_target="__cublas$$lt$$matmul",
      backend_config={"gemm_backend_config":{"alpha_real":2,"beta":1,"epilogue":"BIAS_RELU_AUX",$0}}
    product = f32[3,5] dot(a, b), lhs_contracting_dims={1}, rhs_contracting_dims={0}
    rows = f32[3,5] broadcast(bias), dimensions={1}
    total = add(add(add(product, product), c), rows)
    ROOT all = tuple(call#0, call#1, maximum(total, subtract(c, c)), total))",
                               kMatrixProduct));
}

TEST_CASE("An fp8 product applies its three scales, saturates, and reports its largest element") {
  CheckHalves(absl::Substitute(R"(
    a = f8e4m3fn[2,1] constant({{1}, {-64}}) b = f8e4m3fn[1,1] constant({{4}})
    two = f32[] constant(2) three = f32[] constant(3) half = f32[] constant(0.5)
    call = (f8e4m3fn[2,1], f32[], s8[8]) custom-call(a, b, two, three, half),
      custom_call_target="__cublas$$lt$$matmul$$f8",
      backend_config={"gemm_backend_config":{"alpha_real":1,"damax_output":true,$0}}
    d = f8e4m3fn[2,1] constant({{12}, {-448}}) largest = f32[] constant(1536)
    ROOT all = tuple(call#0, call#1, d, largest))",
                               kMatrixProduct));
}

// The convolution is linear in each operand, so <conv(x, w), dy> = <x, dx> = <w, dw>.
TEST_CASE("cuDNN's backward convolutions are the adjoints of the forward one") {
  RandomStream random(GENERATE(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12));
  const int64_t groups = 1 + random.Below(2);
  const int64_t stride = 1 + random.Below(3);
  const int64_t dilation = 1 + random.Below(2);
  const int64_t low = random.Below(3);
  const int64_t high = random.Below(3);
  const std::string form = absl::Substitute(
      "window={size=3 stride=$0 pad=$1_$2 rhs_dilate=$3 rhs_reversal=$4}, dim_labels=b0f_o0i->bf0, "
      "feature_group_count=$5",
      stride, low, high, dilation, random.Below(2), groups);
  CheckHalves(absl::Substitute(R"(
    x = f32[2,9,4] parameter(0) w = f32[6,3,$1] parameter(1) dy = f32[2,6,$2] parameter(2)
    y = f32[2,6,$2] convolution(x, w), $0
    forward = (f32[2,6,$2], u8[0]) custom-call(x, w), $0, custom_call_target="__cudnn$$convForward"
    dx = (f32[2,9,4], u8[0]) custom-call(dy, w), $0, custom_call_target="__cudnn$$convBackwardInput"
    dw = (f32[6,3,$1], u8[0]) custom-call(x, dy), $0, custom_call_target="__cudnn$$convBackwardFilter"
    zero = f32[] constant(0)
    by_y = f32[] reduce(multiply(y, dy), zero), dimensions={0,1,2}, to_apply=sum
    by_x = f32[] reduce(multiply(x, dx#0), zero), dimensions={0,1,2}, to_apply=sum
    by_w = f32[] reduce(multiply(w, dw#0), zero), dimensions={0,1,2}, to_apply=sum
    ROOT all = tuple(forward#0, by_x, by_w, y, by_y, by_y))",
                               form, 4 / groups, (8 + low + high - 2 * dilation) / stride + 1));
}

TEST_CASE("CUB sorts pairs stably, and sums rows") {
  CheckHalves(R"(
    keys = s8[2,300] parameter(0) values = f32[2,300] parameter(1)
    call = (s8[2,300], f32[2,300], u8[9]) custom-call(keys, values),
      custom_call_target="__cub$DeviceRadixSort", backend_config={"descending":true}
    sorted = (s8[2,300], f32[2,300]) sort(keys, values), dimensions={1}, is_stable=true, to_apply=later
    ROOT all = tuple(call#0, call#1, sorted#0, sorted#1))");
  CheckHalves(R"(
    x = f32[3,7] parameter(0) zero = f32[] constant(0)
    call = (f32[3,7], u8[9]) custom-call(x), custom_call_target="xla.gpu.ext.cub_scan",
      backend_config={column_length = 3 : i64, row_length = 7 : i64, vector_length = 1 : i64, kind = 1 : i32, is_reverse = false}
    sums = f32[3,7] reduce-window(x, zero), window={size=1x7 pad=0_0x6_0}, to_apply=sum
    ROOT all = tuple(call#0, sums))");
}

TEST_CASE("LU pivots on the largest element, counts from one, and reports a singular matrix") {
  CheckHalves(R"(
    a = f32[2,2,2] constant({{{1, 2}, {4, 4}}, {{2, 4}, {1, 2}}})
    call = (f32[2,2,2]{1,2,0}, s32[2,2], s32[2]) custom-call(a), custom_call_target="lapack_sgetrf_ffi"
    lu = f32[2,2,2] constant({{{4, 4}, {0.25, 1}}, {{2, 4}, {0.5, 0}}})
    pivots = s32[2,2] constant({{2, 2}, {1, 2}}) info = s32[2] constant({0, 2})
    ROOT all = tuple(call#0, call#1, call#2, lu, pivots, info))");
}

TEST_CASE("A call in a form that has no meaning here is refused, with its place") {
  const auto [call, cause] = GENERATE(table<const char*, const char*>({
      {R"(f32[4,4] custom-call(x), custom_call_target="__cublas$gemm")", "it needs 2 operands"},
      {R"(f32[4,4] custom-call(x, x), custom_call_target="__cublas$gemm")", "its result should be"},
      {R"(f32[4,4] custom-call(x, x), custom_call_target="__cublas$gemm", backend_config="[")",
       "cannot be read"},
      {R"((f32[4,4], s32[9]) custom-call(x), custom_call_target="cusolver_getrf_ffi")",
       "it needs 3 results"},
      {R"(f32[4,4] custom-call(x, x), custom_call_target="__cudnn$convForward")", "cannot run"},
  }));
  const auto module = ModuleWith(absl::StrCat("x = f32[4,4] parameter(0)\nROOT y = ", call));
  const absl::Status status = ExpandLibraryCalls(*module).status();
  CHECK(absl::IsUnimplemented(status));
  CHECK_THAT(std::string(status.message()), ContainsSubstring(":7:") && ContainsSubstring(cause));
}

}  // namespace
}  // namespace hlokit
