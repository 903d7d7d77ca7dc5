#include <functional>
#include <memory>
#include <set>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "catch2/catch_test_macros.hpp"
#include "hlo/text/printer.h"
#include "tests/support/inputs.h"
#include "tests/support/value_of.h"
#include "tools/reduce/failure.h"
#include "tools/reduce/reducer.h"

namespace hlokit {
namespace {

using Fails = std::function<bool(const Module&)>;

int CountWhere(const Module& module, const std::function<bool(const Instruction&)>& matches) {
  int count = 0;
  for (const Computation* computation : module.computations()) {
    for (const Instruction* instruction : computation->instructions()) {
      count += matches(*instruction) ? 1 : 0;
    }
  }
  return count;
}

int Count(const Module& module, Op op) {
  return CountWhere(module, [op](const Instruction& found) { return found.op() == op; });
}

Fails Has(Op op) {
  return [op](const Module& module) { return Count(module, op) > 0; };
}

struct Reduced {
  std::unique_ptr<Module> module;
  std::set<std::string> candidates;
};

// Checks the guarantees on the way: each candidate is new, and is valid when read from its text.
Reduced ReduceChecked(const Module& module, const Fails& fails) {
  Reduced reduced;
  std::string last_kept = PrintModule(module);
  const auto still_fails = [&](const Module& candidate) {
    const std::string text = PrintModule(candidate);
    CHECK(reduced.candidates.insert(text).second);
    return fails(*ParseOrFail(text));
  };
  const auto on_progress = [&](const Module& best, std::string_view /*edit*/) {
    last_kept = PrintModule(best);
    return absl::OkStatus();
  };
  reduced.module = ValueOf(Reduce(module, {still_fails, on_progress}));
  CHECK(fails(*reduced.module));
  CHECK(PrintModule(*reduced.module) == last_kept);
  return reduced;
}

constexpr std::string_view kLoop = R"(
HloModule m, input_output_alias={ {0}: (0, {}) }
fused {
  a = f32[64,48] parameter(0)
  b = f32[64,48] tanh(a), metadata={op_name="model/tanh"}
  ROOT c = f32[64,48] multiply(a, b)
}
body {
  state = (s32[], f32[64,48], f32[7]) parameter(0)
  i = s32[] get-tuple-element(state), index=0
  x = f32[64,48] get-tuple-element(state), index=1
  y = f32[7] get-tuple-element(state), index=2
  one = s32[] constant(1)
  z = f32[64,48] fusion(x), kind=kLoop, calls=fused
  ROOT next = tuple(add(i, one), z, sine(y))
}
test {
  state = (s32[], f32[64,48], f32[7]) parameter(0)
  i = s32[] get-tuple-element(state), index=0
  end = s32[] constant(5)
  ROOT more = pred[] compare(i, end), direction=LT
}
ENTRY main {
  x = f32[64,48] parameter(0)
  y = f32[7] parameter(1)
  zero = s32[] constant(0)
  first = tuple(zero, x, y)
  last = (s32[], f32[64,48], f32[7]) while(first), condition=test, body=body
  result = f32[64,48] get-tuple-element(last), index=1
  ROOT both = tuple(result, cosine(y))
})";

TEST_CASE("an op comes out of its fusion and its loop, at the least size and without metadata") {
  const Reduced reduced = ReduceChecked(*ParseOrFail(kLoop), Has(Op::kTanh));
  CHECK(CountInstructions(*reduced.module) == 2);
  CHECK(reduced.module->entry()->root()->shape().element_count() == 1);
  CHECK_FALSE(absl::StrContains(PrintModule(*reduced.module), "metadata"));
}

TEST_CASE("a loop that is needed stays, without the state that is not") {
  const Reduced reduced = ReduceChecked(*ParseOrFail(kLoop), [](const Module& module) {
    return CountWhere(module, [&](const Instruction& instruction) {
             return instruction.op() == Op::kSine && instruction.parent() != module.entry() &&
                    instruction.operand(0)->op() == Op::kGetTupleElement;
           }) > 0;
  });
  CHECK(FindOrFail(*reduced.module, "last")->shape().elements().size() == 1);
}

TEST_CASE("dimensions shrink as far as the failure allows, through slices and reshapes") {
  const auto module = ParseOrFail(R"(ENTRY main {
    x = f32[4098] parameter(0)
    left = f32[4096] slice(x), slice={[0:4096]}
    right = f32[4096] slice(x), slice={[2:4098]}
    sum = f32[4096] add(left, right)
    ROOT rows = f32[2,2048] reshape(sum)
  })");
  const Reduced reduced = ReduceChecked(*module, [](const Module& candidate) {
    return Count(candidate, Op::kSlice) == 2 && Count(candidate, Op::kReshape) == 1 &&
           CountWhere(candidate, [](const Instruction& instruction) {
             return instruction.op() == Op::kAdd && instruction.shape().element_count() > 32;
           }) == 1;
  });
  CHECK(FindOrFail(*reduced.module, "sum")->shape().element_count() <= 64);
}

TEST_CASE("two ops among thousands take few tests") {
  std::string text = "ENTRY main {\n  v0 = f32[8] parameter(0)\n";
  for (int i = 1; i <= 2000; ++i) {
    const std::string_view op = i == 333 ? "atan2" : i == 1777 ? "power" : "add";
    absl::StrAppendFormat(&text, "  v%d = f32[8] %s(v%d, v%d)\n", i, op, i - 1, i / 2);
  }
  const Reduced reduced = ReduceChecked(*ParseOrFail(text + "}"), [](const Module& module) {
    return Count(module, Op::kAtan2) > 0 && Count(module, Op::kPower) > 0;
  });
  CHECK(CountInstructions(*reduced.module) <= 4);
  CHECK(reduced.candidates.size() < 100);
}

TEST_CASE("every op can be isolated") {
  const auto module = ParseFileOrFail("tests/support/every_op.hlo");
  std::set<Op> ops;
  for (const Instruction* instruction : module->entry()->instructions()) {
    if (!ops.insert(instruction->op()).second) continue;
    const Reduced reduced = ReduceChecked(*module, Has(instruction->op()));
    CAPTURE(instruction->op_name(), PrintModule(*reduced.module));
    CHECK(CountInstructions(*reduced.module) <= 10);
  }
  CHECK(ops.size() > 40);
}

TEST_CASE("an error of the test ends the reduction") {
  const auto broken = [](const Module&) { return absl::CancelledError("interrupted"); };
  CHECK(absl::IsCancelled(Reduce(*ParseOrFail(kLoop), {broken}).status()));
}

TEST_CASE("a failure is the same under other names and numbers, but not with another cause") {
  const auto said = [](std::string_view line, int code = 1) {
    return ChildResult{.code = code, .err = absl::StrCat("I0521 starting\n", line, "\ndone\n")};
  };
  const auto module = ParseOrFail(kLoop);
  const Failure failure(said("a.cc:12] Check failed: 64 < 48 in 'result' f32[64,48]"), *module, {});
  CHECK(failure.IsRepeatedBy(said("a.cc:12] Check failed: 2 < 1 in 'arg.1' f32[2,1]")));
  CHECK_FALSE(failure.IsRepeatedBy(said("a.cc:12] Check failed: 2 < 1 in 'arg.1' f32[2,1]", 2)));
  CHECK_FALSE(failure.IsRepeatedBy(said("a.cc:90] Check failed: no layout")));
  CHECK_FALSE(failure.IsRepeatedBy({.ending = ChildResult::Ending::kWallTime}));

  const Failure matched(said("error: a.cc:12"), *module, "a.cc:12");
  CHECK(matched.IsRepeatedBy(said("at a.cc:12")));
  CHECK_FALSE(matched.IsRepeatedBy(said("error: a.cc:90")));
}

}  // namespace
}  // namespace hlokit
