#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "catch2/catch_test_macros.hpp"
#include "tests/random/random_module.h"
#include "tests/support/inputs.h"
#include "tests/xla_passes/simplify/pass_check.h"
#include "xla_passes/simplify/cse.h"
#include "xla_passes/simplify/fold_constants.h"
#include "xla_passes/simplify/simplify.h"

namespace hlokit {
namespace {

void RunSimplify(Module& module) {
  std::vector<Remark> remarks;
  Simplify(module, remarks);
}

std::string OpsAfter(std::string_view lines) {
  return OpsOf(*Checked(EntryText(lines), RunSimplify)->entry());
}

TEST_CASE("chains of data movement collapse") {
  CHECK(OpsAfter(R"(x = f32[2,3,4] parameter(0)
    a = f32[4,2,3] transpose(x), dimensions={2,0,1}
    b = f32[2,3,4] transpose(a), dimensions={1,2,0}
    c = f32[6,4] reshape(b)
    d = f32[24] reshape(c)
    e = f32[10] slice(d), slice={[2:22:2]}
    ROOT f = f32[3] slice(e), slice={[1:8:3]})") == "reshape slice");
  CHECK(OpsAfter(R"(x = f32[3] parameter(0)
    y = f32[3] parameter(1)
    a = f32[1,3] broadcast(x), dimensions={1}
    b = f32[1,3] broadcast(y), dimensions={1}
    c = f32[2,3] concatenate(a, b), dimensions={0}
    d = f32[1,3] slice(c), slice={[1:2], [0:3]}
    ROOT e = f32[3] reshape(d))")
            .empty());
  CHECK(OpsAfter(R"(x = f32[6] parameter(0)
    a = f32[2] slice(x), slice={[0:2]}
    b = f32[4] slice(x), slice={[2:6]}
    ROOT c = f32[6] concatenate(a, b), dimensions={0})")
            .empty());
}

TEST_CASE("a very wide concatenate is nested") {
  std::string lines =
      "x = f32[2] parameter(0)\n y = f32[1] parameter(1)\n c = f32[902] concatenate(x";
  for (int i = 0; i < 300; ++i) lines += ", y, x";
  CHECK(OpsAfter(lines + "), dimensions={0}") == "concatenate concatenate concatenate concatenate");
}

TEST_CASE("broadcasts sink past elementwise ops") {
  CHECK(OpsAfter(R"(x = f32[3] parameter(0)
    a = f32[8,3] broadcast(x), dimensions={1}
    ROOT b = f32[8,3] exponential(a))") == "exponential broadcast");
}

TEST_CASE("identities hold for integers and not for floats") {
  constexpr std::string_view kLines = R"(x = T[16] parameter(0)
    zero = T[] constant(0)
    zeros = T[16] broadcast(zero), dimensions={}
    a = T[16] add(x, zeros)
    ROOT b = T[16] subtract(a, x))";
  const auto as = [&](std::string_view type) {
    return absl::StrReplaceAll(kLines, {{"T[", absl::StrCat(type, "[")}});
  };
  CHECK(OpsAfter(as("s32")) == "constant broadcast");
  CHECK(OpsAfter(as("f32")) == "constant broadcast add subtract");
}

TEST_CASE("a reduce of one element keeps its step") {
  CHECK(OpsAfter(R"(x = f32[32,1] parameter(0)
    zero = f32[] constant(0)
    ROOT r = f32[32] reduce(x, zero), dimensions={1}, to_apply=add_f32)") ==
        "constant broadcast reshape add");
}

TEST_CASE("a gather of evenly spaced constants is a slice") {
  constexpr std::string_view kLines = R"(x = f32[8,2] parameter(0)
    i = s32[3] constant({1, 3, LAST})
    ROOT g = f32[3,2] gather(x, i), offset_dims={1}, collapsed_slice_dims={0}, start_index_map={0},
      index_vector_dim=1, slice_sizes={1,2})";
  CHECK(OpsAfter(absl::StrReplaceAll(kLines, {{"LAST", "5"}})) == "slice");
  CHECK(OpsAfter(absl::StrReplaceAll(kLines, {{"LAST", "6"}})) == "constant gather");
}

TEST_CASE("a scatter of one window is dropped if the window is partly outside") {
  const auto scatter_at = [](int start) {
    return absl::StrFormat(R"(x = f32[5] parameter(0)
      u = f32[2] parameter(1)
      i = s32[1] constant({%d})
      ROOT s = f32[5] scatter(x, i, u), update_window_dims={0}, inserted_window_dims={},
        scatter_dims_to_operand_dims={0}, index_vector_dim=0, to_apply=set_f32)",
                           start);
  };
  CHECK(OpsAfter(scatter_at(3)) == "constant dynamic-update-slice");
  CHECK(OpsAfter(scatter_at(4)).empty());
  CHECK(OpsAfter(scatter_at(-1)).empty());
}

TEST_CASE("a small scatter with constant indices becomes gathers") {
  const auto module = Checked(EntryText(R"(x = f32[5] parameter(0)
    u = f32[4] parameter(1)
    i = s32[4] constant({3, 0, 3, 9})
    ROOT s = f32[5] scatter(x, i, u), update_window_dims={}, inserted_window_dims={0},
      scatter_dims_to_operand_dims={0}, index_vector_dim=1, to_apply=add_f32)"),
                              RunSimplify);
  CHECK(CountOf(*module->entry(), Op::kScatter) == 0);
  CHECK(CountOf(*module->entry(), Op::kAdd) == 2);
}

TEST_CASE("a bitcast and the root see the layouts that they saw") {
  CHECK(OpsAfter(R"(x = f32[2,3]{1,0} parameter(0)
    a = f32[2,3]{0,1} reshape(x)
    ROOT b = f32[6] bitcast(a))") == "copy bitcast");
  CHECK(OpsAfter(R"(x = f32[2,3]{1,0} parameter(0)
    a = f32[2,3]{0,1} reshape(x)
    ROOT b = f32[2,3]{1,0} negate(a))") == "negate");
}

TEST_CASE("what is not plain is left alone") {
  const auto ops_with = [](std::string_view shape, std::string_view attribute) {
    return OpsOf(
        *Verified(EntryText(absl::StrCat("x = f32[4] parameter(0)\n a = ", shape, " reshape(x)",
                                         attribute, "\n ROOT b = f32[4] reshape(a)")),
                  RunSimplify)
             ->entry());
  };
  CHECK(ops_with("f32[2,2]", "").empty());
  CHECK(ops_with("f32[2,2]", ", sharding={devices=[2,1]0,1}") == "reshape reshape");
  CHECK(ops_with("f32[2,2]", ", novel=1") == "reshape reshape");
  CHECK(ops_with("f32[2,2]", ", control-predecessors={x}") == "reshape reshape");
  CHECK(ops_with("f32[2,2]{1,0:S(5)}", "") == "reshape reshape");
}

TEST_CASE("random programs keep every bit") {
  int before = 0;
  int after = 0;
  for (uint64_t seed = 0; seed < 1500; ++seed) {
    INFO("seed " << seed);
    const std::unique_ptr<Module> module = random::RandomModule(seed, {random::Profile::kRewrites});
    before += module->entry()->size();
    CheckPass(
        *module,
        [](Module& subject) {
          RunSimplify(subject);
          FoldConstants(subject);
          EliminateCommonSubexpressions(subject);
        },
        seed);
    after += module->entry()->size();
  }
  CHECK(after < before * 9 / 10);
}

TEST_CASE("simplifying a long chain takes linear work") {
  const auto chain = [](int size) {
    std::string lines = "x0 = f32[4] parameter(0)\n";
    for (int i = 1; i <= size; ++i) {
      absl::StrAppendFormat(&lines, R"(c%1$d = f32[%3$d] concatenate(x%2$d, x0), dimensions={0}
        r%1$d = f32[1,%3$d] reshape(c%1$d)
        x%1$d = f32[%3$d] reshape(r%1$d)
        )",
                            i, i - 1, 4 * (i + 1));
    }
    return EntryText(lines);
  };
  CHECK(GrowthOfAllocation(chain, 1000, RunSimplify) < 12);
}

}  // namespace
}  // namespace hlokit
