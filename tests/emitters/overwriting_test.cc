#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>

#include "absl/strings/substitute.h"
#include "tests/emitters/kernel_check.h"

namespace hlokit {
namespace {

TEST_CASE("Loop state is overwritten only by a kernel that reads each element just to replace it") {
  const auto [next, overwrites] = GENERATE(table<std::string, bool>({
      {"y = s32[40,300] multiply(x, x)", true},
      {"r = s32[40,300] reverse(x), dimensions={1}  y = s32[40,300] add(x, r)", false},
      {"zero = s32[] constant(0)  s = s32[40] reduce(x, zero), dimensions={1}, to_apply=add "
       "b = s32[40,300] broadcast(s), dimensions={0}  y = s32[40,300] add(x, b)",
       false},
  }));
  const Compilation compilation = CheckKernels(absl::Substitute(R"(
    HloModule loop, input_output_alias={ {0}: (0, {0}), {1}: (0, {1}) }
    add { a = s32[] parameter(0)  b = s32[] parameter(1)  ROOT r = s32[] add(a, b) }
    next { x = s32[40,300] parameter(0)  $0 }
    more {
      state = (s32[], s32[40,300]) parameter(0)
      i = s32[] get-tuple-element(state), index=0
      limit = s32[] constant(12)
      ROOT below = pred[] compare(i, limit), direction=LT
    }
    step {
      state = (s32[], s32[40,300]) parameter(0)
      i = s32[] get-tuple-element(state), index=0
      x = s32[40,300] get-tuple-element(state), index=1
      one = s32[] constant(1)
      j = s32[] add(i, one)
      y = s32[40,300] fusion(x), kind=kLoop, calls=next
      ROOT new = (s32[], s32[40,300]) tuple(j, y)
    }
    ENTRY main {
      state = (s32[], s32[40,300]) parameter(0)
      ROOT last = (s32[], s32[40,300]) while(state), condition=more, body=step
    })",
                                                                next));
  CHECK(compilation.program.CountSteps(ProgramStep::Kind::kCopy) == (overwrites ? 0 : 1));
}

TEST_CASE("A donated array is not overwritten while a later kernel needs its old value") {
  const Compilation compilation = CheckKernels(R"(
    HloModule donated, input_output_alias={ {0}: (0, {}) }
    ENTRY main {
      x = s32[500] parameter(0)
      y = s32[500] not(x)
      z = s32[500] multiply(x, y)
      ROOT both = (s32[500], s32[500]) tuple(y, z)
    })");
  CHECK(compilation.program.CountSteps(ProgramStep::Kind::kCopy) == 1);
}

}  // namespace
}  // namespace hlokit
