#include "tools/run/isolate.h"

#include <string>
#include <vector>

#include "catch2/catch_test_macros.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "driver/device.h"
#include "hlo/data/random_arguments.h"
#include "tests/support/inputs.h"
#include "tests/support/value_of.h"

namespace hlokit {
namespace {

using Catch::Matchers::ContainsSubstring;

// Only the second round takes the branch with `late`, and none that with `never`.
constexpr char kText[] = R"(HloModule m
first_round {
  x = f32[4] parameter(0)
  ROOT early = f32[4] abs(x)
}
second_round {
  x = f32[4] parameter(0)
  ROOT late = f32[4] multiply(x, x)
}
other_rounds {
  x = f32[4] parameter(0)
  ROOT never = f32[4] divide(x, x)
}
condition {
  state = (s32[], f32[4]) parameter(0)
  i = s32[] get-tuple-element(state), index=0
  two = s32[] constant(2)
  ROOT again = pred[] compare(i, two), direction=LT
}
body {
  state = (s32[], f32[4]) parameter(0)
  i = s32[] get-tuple-element(state), index=0
  x = f32[4] get-tuple-element(state), index=1
  y = f32[4] conditional(i, x, x, x), branch_computations={first_round, second_round, other_rounds}
  one = s32[] constant(1)
  next_i = s32[] add(i, one)
  ROOT next = (s32[], f32[4]) tuple(next_i, y)
}
ENTRY main {
  x = f32[4] parameter(0)
  zero = s32[] constant(0)
  start = (s32[], f32[4]) tuple(zero, x)
  loop = (s32[], f32[4]) while(start), condition=condition, body=body
  y = f32[4] get-tuple-element(loop), index=1
  ROOT last = f32[4] multiply(y, y)
})";

// What is found on a device that subtracts where it should do `broken`.
std::string FindingWith(Op broken) {
  const auto module = ParseOrFail(kText);
  const Device interpreter = ValueOf(Device::Open(DeviceKind::kInterpreter));
  const auto load = [&](const Module& alone) {
    const auto copy = alone.Clone();
    Computation& entry = *copy->entry();
    if (const Instruction* root = entry.root(); root->op() == broken) {
      entry.set_root(entry.Add(Op::kSubtract, root->shape(), root->operands()));
    }
    return interpreter.Load(*copy);
  };
  const std::vector<Literal> arguments = ValueOf(RandomArguments(*module, 0));
  return ValueOf(FindFirstWrongInstruction(*module, arguments, load, {})).value_or("nothing");
}

TEST_CASE("the first wrong kernel is found through loops and branches") {
  CHECK_THAT(FindingWith(Op::kMultiply), ContainsSubstring("that of late, in second_round"));
  CHECK(FindingWith(Op::kDivide) == "nothing");
}

}  // namespace
}  // namespace hlokit
