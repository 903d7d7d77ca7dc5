#include <memory>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "catch2/catch_test_macros.hpp"
#include "tests/xla_passes/simplify/pass_check.h"
#include "xla_passes/simplify/cse.h"
#include "xla_passes/simplify/dce.h"
#include "xla_passes/simplify/fold_constants.h"

namespace hlokit {
namespace {

// Whether CSE makes one instruction of two, which can read x, y, i, j and zero.
bool Merges(std::string_view a, std::string_view b) {
  const std::string lines = absl::StrCat(R"(x = f32[2,2] parameter(0)
    y = f32[2,2] parameter(1)
    i = s32[2,2] parameter(2)
    j = s32[2,2] parameter(3)
    zero = f32[] constant(0)
    a = )",
                                         a, "\n b = ", b, "\n ROOT t = (", a.substr(0, a.find(' ')),
                                         ", ", b.substr(0, b.find(' ')), ") tuple(a, b)");
  const auto module = Verified(
      EntryText(lines,
                "sum { p = f32[] parameter(0)  q = f32[] parameter(1)  r = f32[] add(p, q) }"),
      EliminateCommonSubexpressions);
  return module->entry()->root()->operand(0) == module->entry()->root()->operand(1);
}

bool MergesWithItself(std::string_view instruction) { return Merges(instruction, instruction); }

TEST_CASE("cse looks past names, metadata and equal combiners") {
  CHECK(Merges("f32[2,2] sine(x)", R"(f32[2,2] sine(x), metadata={op_name="b"})"));
  CHECK(Merges("f32[2] reduce(x, zero), dimensions={0}, to_apply=add_f32",
               "f32[2] reduce(x, zero), to_apply=sum, dimensions={0}"));
  CHECK(Merges("s32[2,2] add(i, j)", "s32[2,2] add(j, i)"));
  CHECK(MergesWithItself("f32[2] constant({1, nan})"));
  CHECK(MergesWithItself(R"(f32[2] custom-call(x), custom_call_target="f")"));
}

TEST_CASE("cse keeps apart what differs") {
  CHECK_FALSE(Merges("f32[2,2]{1,0} sine(x)", "f32[2,2]{0,1} sine(x)"));
  CHECK_FALSE(Merges("f32[2,2] sine(x)", "f32[2,2] sine(x), sharding={replicated}"));
  CHECK_FALSE(Merges("f32[2,2] sine(x)", R"(f32[2,2] sine(x), backend_config={"queue":"1"})"));
  CHECK_FALSE(Merges("f32[2,2] add(x, y)", "f32[2,2] add(y, x)"));
  CHECK_FALSE(Merges("f32[] constant(0)", "f32[] constant(-0.0)"));
  CHECK_FALSE(Merges("f32[2] reduce(x, zero), dimensions={0}, to_apply=add_f32",
                     "f32[2] reduce(x, zero), dimensions={0}, to_apply=max_f32"));
}

TEST_CASE("cse keeps apart what only looks the same") {
  CHECK_FALSE(MergesWithItself("f32[2,2] opt-barrier(x)"));
  CHECK_FALSE(MergesWithItself("f32[2] rng(zero, zero), distribution=rng_normal"));
  CHECK_FALSE(MergesWithItself("f32[99] constant({...})"));
  CHECK_FALSE(MergesWithItself("f32[2,2] sine(x), novel=1"));
  CHECK_FALSE(MergesWithItself("f32[2,2] sine(x), control-predecessors={y}"));
}

TEST_CASE("cse merges twin chains in linear work") {
  const auto twins = [](int size) {
    std::string lines = "a0 = f32[4] parameter(0)\n b0 = f32[4] copy(a0)\n";
    for (int i = 1; i <= size; ++i) {
      absl::StrAppendFormat(&lines,
                            "a%1$d = f32[4] add(a%2$d, b%2$d)\n b%1$d = f32[4] add(a%2$d, b%2$d)\n",
                            i, i - 1);
    }
    return EntryText(lines);
  };
  CHECK(CountOf(*Checked(twins(10), EliminateCommonSubexpressions)->entry(), Op::kAdd) == 10);
  CHECK(GrowthOfAllocation(twins, 6000, EliminateCommonSubexpressions) < 12);
}

TEST_CASE("dce keeps side effects, what it does not know, and predecessors") {
  const auto module = Verified(EntryText(R"(x = f32[4] parameter(0)
    zero = f32[] constant(0)
    dead = f32[] reduce(x, zero), dimensions={0}, to_apply=add_f32
    early = f32[4] sine(x)
    unknown = f32[4] novel-op(x)
    ROOT y = f32[4] negate(x), control-predecessors={early})"),
                               EliminateDeadCode);
  CHECK(OpsOf(*module->entry()) == "sine novel-op negate");
  CHECK(module->computations().size() == 1);
}

std::string Folded(std::string_view lines) {
  return OpsOf(*Checked(EntryText(lines), FoldConstants)->entry());
}

TEST_CASE("constants fold, through small iotas too") {
  CHECK(Folded(R"(a = f32[3] constant({1, 2, 3})
    i = f32[3] iota(), iota_dimension=0
    b = f32[3] multiply(a, i)
    zero = f32[] constant(0)
    ROOT c = f32[] reduce(b, zero), dimensions={0}, to_apply=add_f32)") == "constant");
}

TEST_CASE("folding makes nothing large, and reads nothing elided") {
  CHECK(Folded(R"(i = f32[2000] iota(), iota_dimension=0
    ROOT a = f32[2000] sine(i))") == "iota sine");
  CHECK(Folded(R"(c = f32[2] constant({1, 2})
    ROOT b = f32[8,2] broadcast(c), dimensions={1})") == "constant broadcast");
  CHECK(Folded(R"(c = f32[2] constant({1, 2})
    zero = f32[] constant(0)
    ROOT p = f32[2002] pad(c, zero), padding=0_2000)") == "constant constant pad");
  CHECK(Folded(R"(c = f32[20] constant({...})
    ROOT a = f32[20] sine(c))") == "constant sine");
}

}  // namespace
}  // namespace hlokit
