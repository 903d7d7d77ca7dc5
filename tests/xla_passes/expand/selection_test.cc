#include <cmath>
#include <limits>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/substitute.h"
#include "catch2/catch_test_macros.hpp"
#include "tests/support/inputs.h"
#include "tests/xla_passes/expand/expansion_check.h"

namespace hlokit {
namespace {

// Few distinct values, so that there are ties, and among them all the special ones.
void FillWithTies(RandomStream& random, Literal& literal) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  for (int64_t i = 0; i < literal.size(); ++i) {
    if (IsFloat(literal.type())) {
      literal.SetFloat(i, OneOf(random, {-std::nan(""), -kInfinity, -1.0, -0.0, 0.0, 2.0, kInfinity,
                                         std::nan("")}));
    } else {
      literal.SetInteger(i, random.Below(5) - 2);
    }
  }
}

std::string TopK(RandomStream& random, std::string_view type, Dims dims, int64_t k, bool largest) {
  const std::string input = ShapeText(random, type, dims);
  dims.back() = k;
  const std::string values = ShapeText(random, type, dims);
  return ModuleOf(absl::StrCat("(", values, ", ", ShapeText(random, "s32", dims), ")"), "topk",
                  {input}, absl::Substitute("k=$0, largest=$1", k, largest));
}

TEST_CASE("topk keeps the total order and the tie rule") {
  RandomStream random(1);
  for (int trial = 0; trial < 80; ++trial) {
    Dims dims = OneOf<Dims>(random, {{}, {}, {2}, {1, 3}, {0}});
    dims.push_back(OneOf(random, {0, 1, 7, 100, 1024, 1025, 2500, 5003}));
    const int64_t k = std::min<int64_t>(dims.back(), OneOf(random, {0, 1, 5, 5, 256, 256, 257}));
    const char* type = OneOf(random, {"f32", "bf16", "f64", "f8e4m3fnuz", "s32", "u8", "pred"});
    const std::string text = TopK(random, type, dims, k, random.Below(2) == 0);
    std::vector<Literal> arguments = ArgumentsFor(text, trial);
    if (trial % 2 == 0) FillWithTies(random, arguments[0]);
    CheckExpansion(text, arguments);
  }
}

TEST_CASE("what fills topk's last chunk loses even to the worst value") {
  RandomStream random(2);
  const std::string text = TopK(random, "s32", {2051}, 4, /*largest=*/true);
  std::vector<Literal> arguments = ArgumentsFor(text);
  for (int64_t i = 0; i < arguments[0].size(); ++i) arguments[0].SetInteger(i, INT32_MIN);
  CheckExpansion(text, arguments);
}

TEST_CASE("topk sorts a long row in few rounds of short chunks") {
  RandomStream random(3);
  const auto module = Expanded(TopK(random, "f32", {4, 1 << 30}, 10, /*largest=*/true));
  // Each round keeps 10 of 1024: 2^30, 10485760, 102400, 1000.
  CHECK(CountOf(*module, Op::kSort) == 4);
  for (const Instruction* step : module->entry()->root()->callee(Attr::kToApply)->instructions()) {
    if (step->op() == Op::kSort) CHECK(step->operand(0)->shape().dims().back() <= 1024);
  }
}

TEST_CASE("the TopK custom call is expanded as topk is") {
  CheckExpansion(ModuleOf("(f32[3,4], s32[3,4])", "custom-call", {"f32[3,50]"},
                          "custom_call_target=\"TopK\""));
}

std::string SelectAndScatter(std::string_view type, const std::string& operand,
                             const std::string& source, std::string_view window,
                             std::string_view direction, std::string_view scatter) {
  constexpr std::string_view kCallees = R"(
choose {
  a = $0[] parameter(0)
  b = $0[] parameter(1)
  ROOT c = pred[] compare(a, b), direction=$1
}
combine {
  a = $0[] parameter(0)
  b = $0[] parameter(1)
  ROOT c = $0[] $2(a, b)
})";
  return ModuleOf(operand, "select-and-scatter", {operand, source, absl::StrCat(type, "[]")},
                  absl::StrCat("window={", window, "}, select=choose, scatter=combine"),
                  absl::Substitute(kCallees, type, direction, scatter));
}

struct Windows {
  Dims operand;
  Dims source;
  std::string text;
};

Windows RandomWindows(RandomStream& random) {
  Windows windows;
  std::vector<std::string> fields[5];
  for (int64_t d = 0, rank = 1 + random.Below(3); d < rank; ++d) {
    const int64_t n = OneOf(random, {0, 1, 2, 4, 5, 5, 6, 7, 9, 9});
    const int64_t size = 1 + random.Below(3);
    const int64_t stride = OneOf(random, {1, 1, 2, 3});
    const int64_t low = OneOf(random, {-1, 0, 0, 1, 3});
    const int64_t high = OneOf(random, {-1, 0, 0, 1, 3});
    const int64_t base_dilation = OneOf(random, {1, 1, 1, 2});
    const int64_t dilation = OneOf(random, {1, 1, 1, 1, 1, 2});
    const int64_t base = n == 0 ? 0 : (n - 1) * base_dilation + 1;
    const int64_t room = base + low + high - ((size - 1) * dilation + 1);
    windows.operand.push_back(n);
    windows.source.push_back(room < 0 ? 0 : room / stride + 1);
    fields[0].push_back(absl::StrCat(size));
    fields[1].push_back(absl::StrCat(stride));
    fields[2].push_back(absl::StrCat(low, "_", high));
    fields[3].push_back(absl::StrCat(base_dilation));
    fields[4].push_back(absl::StrCat(dilation));
  }
  const auto field = [&](int i) { return absl::StrJoin(fields[i], "x"); };
  windows.text = absl::Substitute("size=$0 stride=$1 pad=$2 lhs_dilate=$3 rhs_dilate=$4", field(0),
                                  field(1), field(2), field(3), field(4));
  return windows;
}

TEST_CASE("select-and-scatter is exact for any window, select and scatter") {
  RandomStream random(4);
  for (int trial = 0; trial < 300; ++trial) {
    const Windows windows = RandomWindows(random);
    const char* type = OneOf(random, {"f32", "bf16", "s32"});
    const std::string operand = ShapeText(random, type, windows.operand);
    const std::string source = ShapeText(random, type, windows.source);
    const char* direction = OneOf(random, {"GE", "GT", "LE", "NE"});
    const std::string text = SelectAndScatter(type, operand, source, windows.text, direction,
                                              OneOf(random, {"add", "subtract", "maximum"}));
    std::vector<Literal> arguments = ArgumentsFor(text, trial);
    if (trial % 2 == 0) FillWithTies(random, arguments[0]);
    CheckExpansion(text, arguments);
  }
}

TEST_CASE("select-and-scatter of a scalar") {
  CheckExpansion(SelectAndScatter("f32", "f32[]", "f32[]", "", "GE", "subtract"));
}

TEST_CASE("select-and-scatter leaves no kernel a choice of order in a small window") {
  const auto module =
      Expanded(SelectAndScatter("f32", "f32[9,9]", "f32[5,5]", "size=5x5", "GE", "add"));
  CHECK(CountOf(*module, Op::kReduceWindow) == 0);
  CHECK(CountOf(*module, Op::kReduce) == 0);
}

TEST_CASE("select-and-scatter reduces many overlapping windows") {
  const std::string text = SelectAndScatter("s32", "s32[2,15,15]", "s32[2,15,15]",
                                            "size=1x7x7 pad=0_0x3_3x3_3", "GE", "add");
  std::vector<Literal> arguments = ArgumentsFor(text);
  arguments[2].SetInteger(0, 1000);
  CheckExpansion(text, arguments);
}

TEST_CASE("select-and-scatter takes two fusions and no scatter, whatever the window") {
  for (const int size : {7, 1000}) {
    const auto module = Expanded(
        SelectAndScatter("f32", "f32[4000,4000]", absl::Substitute("f32[$0,$0]", 4001 - size),
                         absl::Substitute("size=$0x$0", size), "GE", "add"));
    CHECK(CountOf(*module, Op::kFusion) == 2);
    CHECK(CountOf(*module, Op::kScatter) == 0);
    CHECK(SizeOf(*module) < 150);
  }
}

}  // namespace
}  // namespace hlokit
