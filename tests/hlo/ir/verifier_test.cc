#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "catch2/catch_test_macros.hpp"
#include "hlo/text/parser.h"
#include "tests/support/inputs.h"

namespace hlokit {
namespace {

// The instruction under test is on line 6.
std::string WithRoot(std::string_view root, std::string_view header = "") {
  return absl::StrCat("HloModule m", header, R"(
    sum { a = f32[] parameter(0)  b = f32[] parameter(1)  ROOT c = f32[] add(a, b) }
    ENTRY e { x = f32[4,6] parameter(0)  ids = s32[3,1] parameter(1)  h = f16[4,6] parameter(2)
      z = f32[] constant(0)  i = s32[] constant(0)  t = (f32[], s32[]) tuple(z, i)
      rows = f32[3,6] parameter(3)  image = f32[1,8,2] parameter(4)  kernel = f32[3,2,5] parameter(5)
      ROOT r = )",
                      root, "\n}");
}

using Cases = std::vector<std::pair<std::string_view, std::string_view>>;

TEST_CASE("result shapes are inferred") {
  const Cases cases = {
      {"compare(x, x), direction=LT", "pred[4,6]"},
      {"complex(x, x)", "c64[4,6]"},
      {"clamp(z, x, x)", "f32[4,6]"},
      {"concatenate(x, rows), dimensions={0}", "f32[7,6]"},
      {"pad(x, z), padding=-1_2_1x0_0_0", "f32[8,6]"},
      {"slice(x), slice={[0:4:3], [2:2]}", "f32[2,0]"},
      {"transpose(image), dimensions={1,2,0}", "f32[8,2,1]"},
      {"dot(x, rows), lhs_contracting_dims={1}, rhs_contracting_dims={1}", "f32[4,3]"},
      {"dot(x, rows), lhs_batch_dims={1}, rhs_batch_dims={1}", "f32[6,4,3]"},
      {"reduce(x, z), dimensions={0}, to_apply=sum", "f32[6]"},
      {"reduce-window(x, z), window={size=2x3 stride=1x2 pad=1_0x0_0}, to_apply=sum", "f32[4,2]"},
      {"convolution(image, kernel), window={size=3 rhs_dilate=2}, dim_labels=b0f_0io->fb0",
       "f32[5,1,4]"},
      {"gather(x, ids), offset_dims={0}, collapsed_slice_dims={0}, start_index_map={0}, "
       "index_vector_dim=1, slice_sizes={1,5}",
       "f32[5,3]"},
      {"fft(x), fft_type=RFFT, fft_length={6}", "c64[4,4]"},
      {"topk(x), k=2", "(f32[4,2], s32[4,2])"},
      {"tuple(t, negate(z))", "((f32[], s32[]), f32[])"},
  };
  for (const auto& [root, shape] : cases) {
    CAPTURE(root);
    CHECK(ParseOrFail(WithRoot(root))->entry()->root()->shape().ToStringWithoutLayout() == shape);
  }
}

TEST_CASE("a wrong instruction gets a located cause") {
  const Cases cases = {
      {"f32[4] negate(x)", "needs shape f32[4,6] for its result"},
      {"f32[4,6] add(x, h)", "element type f32"},
      {"s32[] exponential(i)", "floating-point"},
      {"f32[] and(z, z)", "integer or pred"},
      {"f32[] add(t, t)", "needs arrays"},
      {"pred[] compare(z, z)", "needs the attribute direction"},
      {"pred[] compare(z, z), direction=UP", "found UP"},
      {"f32[] select(z, z, z)", "pred"},
      {"f32[25] reshape(x)", "24 elements"},
      {"reshape(x)", "needs an array shape"},
      {"f32[25] bitcast(x)", "one size"},
      {"f64[4] bitcast-convert(x)", "last dimension of 2"},
      {"f32[6,4] broadcast(x), dimensions={0,1}", "size differs"},
      {"f32[4,4] transpose(x), dimensions={0,0}", "twice"},
      {"f32[4,6] reverse(x), dimensions={2}", "out of range"},
      {"f32[4] iota(), iota_dimension=-1", "out of range"},
      {"f32[5,6] slice(x), slice={[0:5], [0:6]}", "out of bounds"},
      {"f32[4,6] slice(x), slice={[0:4:0], [0:6]}", "stride 0"},
      {"f32[4,12] concatenate(x, rows), dimensions={1}", "differ only"},
      {"f32[4,6] pad(x, z), padding=0_0_9223372036854775807x0_0_0", "too much padding"},
      {"f32[0,6] pad(x, z), padding=-5_0x0_0", "negative size"},
      {"f32[5,1] dynamic-slice(x, i, i), dynamic_slice_sizes={5,1}", "does not fit"},
      {"f32[4,6] dynamic-update-slice(x, rows, i)", "2 start indices"},
      {"f32[6,6] dot(x, rows), lhs_contracting_dims={0}, rhs_contracting_dims={0}", "equal sizes"},
      {"s32[3] reduce(ids, i), dimensions={1}, to_apply=sum", "parameter 0 of sum"},
      {"f32[4,6] reduce-window(x, z), window={size=1x1 stride=0x1}, to_apply=sum", "cannot have 0"},
      {"f32[1,7,5] convolution(image, kernel), window={size=2}, dim_labels=b0f_0io->b0f",
       "differs from its kernel"},
      {"f32[3,6] gather(x, ids), offset_dims={1}, collapsed_slice_dims={0}, start_index_map={2}, "
       "index_vector_dim=1, slice_sizes={1,6}",
       "start_index_map"},
      {"f32[4,6] scatter(x, ids, x), update_window_dims={1}, inserted_window_dims={0}, "
       "scatter_dims_to_operand_dims={0}, index_vector_dim=1, to_apply=sum",
       "f32[3,6] for its updates"},
      {"f32[] get-tuple-element(t), index=2", "out of range"},
      {"f32[] call(z), to_apply=sum", "has 2 parameters"},
      {"f32[] conditional(i, z), true_computation=sum", "branch_computations"},
      {"f32[4,6] sort(x), dimensions={0}, to_apply=sum", "comparator"},
      {"f32[4,6] cholesky(x)", "square"},
      {"f32[7,6] all-gather(x), dimensions={0}", "cannot turn"},
      {"f32[4,6]{0,0} copy(x)", "layout"},
      {"f32[4,6]{1,0:E(4)} copy(x)", "E(4)"},
      {"f32[4,6] copy(x), sharding={devices=[2,2]<=[2,2]T(1,1)}", "twice"},
  };
  for (const auto& [root, cause] : cases) {
    const absl::Status status = ParseModule(WithRoot(root)).status();
    CAPTURE(root, status.message());
    CHECK(absl::IsInvalidArgument(status));
    CHECK(status.message().starts_with("<text>:6:"));
    CHECK(absl::StrContains(status.message(), cause));
  }
}

TEST_CASE("what only XLA allows is kept as an opaque op") {
  const Cases cases = {
      {"f32[4,6] add(x, h)", ", is_scheduled=true"},
      {"f32[32]{0:T(8)} bitcast(x)", ""},
      {"f32[?] reshape(x)", ""},
  };
  for (const auto& [root, header] : cases) {
    std::vector<std::string> warnings;
    const auto module = ParseModule(WithRoot(root, header), {.warnings = &warnings});
    REQUIRE(module.ok());
    CHECK((*module)->entry()->root()->op() == Op::kUnknown);
    CHECK(absl::StrContains(root, (*module)->entry()->root()->op_name()));
    CHECK(warnings.size() == 1);
  }
}

}  // namespace
}  // namespace hlokit
