#include "hlo/eval/interpreter.h"

#include <sys/resource.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "catch2/catch_test_macros.hpp"
#include "hlo/data/format.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/module.h"
#include "hlo/ir/shape.h"
#include "tests/hlo/eval/run.h"

namespace hlokit::testing {
namespace {

// Writes the squares of 0 to 3 over an array that is also returned unchanged.
constexpr std::string_view kSquares = R"(HloModule squares
more {
  state = (s32[], s32[4]) parameter(0)
  i = s32[] get-tuple-element(state), index=0
  four = s32[] constant(4)
  ROOT less = pred[] compare(i, four), direction=LT
}
step {
  state = (s32[], s32[4]) parameter(0)
  i = s32[] get-tuple-element(state), index=0
  array = s32[4] get-tuple-element(state), index=1
  square = s32[] multiply(i, i)
  update = s32[1] reshape(square)
  updated = s32[4] dynamic-update-slice(array, update, i)
  one = s32[] constant(1)
  next = s32[] add(i, one)
  ROOT result = (s32[], s32[4]) tuple(next, updated)
}
ENTRY main {
  zero = s32[] constant(0)
  array = s32[4] iota(), iota_dimension=0
  start = (s32[], s32[4]) tuple(zero, array)
  loop = (s32[], s32[4]) while(start), condition=more, body=step
  ROOT result = ((s32[], s32[4]), s32[4]) tuple(loop, array)
})";

TEST_CASE("a loop updates its state and not the array that it started from") {
  CHECK(Run(kSquares) == "s32[] 4; s32[4] {0, 1, 4, 9}; s32[4] {0, 1, 2, 3}");
}

TEST_CASE("a loop may reach the iteration limit but not pass it") {
  CHECK(Run(kSquares, {.max_loop_iterations = 4}) == Run(kSquares));
  CHECK(Run(kSquares, {.max_loop_iterations = 3}) ==
        "RESOURCE_EXHAUSTED: test.hlo:23:3: the loop loop has not ended after 3 iterations, the "
        "limit (max_loop_iterations)");
}

TEST_CASE("a conditional takes its last branch for an index out of range") {
  const auto choose = [](std::string_view selector) {
    return Run(absl::Substitute(R"(
      flip { x = s32[] parameter(0)  ROOT y = s32[] negate(x) }
      twice { x = s32[] parameter(0)  ROOT y = s32[] add(x, x) }
      ENTRY main {
        selector = $0
        a = s32[] constant(3)
        b = s32[] constant(5)
        ROOT c = s32[] conditional(selector, a, b), $1
      })",
                                selector,
                                selector.starts_with("pred")
                                    ? "true_computation=flip, false_computation=twice"
                                    : "branch_computations={flip, twice}"));
  };
  CHECK(choose("s32[] constant(0)") == "s32[] -3");
  CHECK(choose("s32[] constant(1)") == "s32[] 10");
  CHECK(choose("s32[] constant(7)") == "s32[] 10");
  CHECK(choose("s32[] constant(-1)") == "s32[] 10");
  CHECK(choose("pred[] constant(true)") == "s32[] -3");
  CHECK(choose("pred[] constant(false)") == "s32[] 10");
}

TEST_CASE("neither a deep graph nor deep calls use the stack") {
  constexpr int kDepth = 100'000;
  std::string chain = "ENTRY main {\n one = s32[] constant(1)\n x0 = s32[] constant(0)\n";
  std::string calls = "f0 { x = s32[] parameter(0)  ROOT y = s32[] negate(x) }\n";
  for (int i = 1; i <= kDepth; ++i) {
    absl::SubstituteAndAppend(&chain, " x$0 = s32[] add(x$1, one)\n", i, i - 1);
    absl::SubstituteAndAppend(
        &calls, "f$0 { x = s32[] parameter(0)  ROOT y = s32[] call(x), to_apply=f$1 }\n", i, i - 1);
  }
  CHECK(Run(chain + "}") == "s32[] 100000");
  CHECK(Run(absl::StrCat(calls, "ENTRY main { x = s32[] constant(2)  ROOT y = s32[] call(x), ",
                         "to_apply=f", kDepth, " }")) == "s32[] -2");
}

int64_t PeakResidentMiB() {
  rusage usage{};
  REQUIRE(getrusage(RUSAGE_SELF, &usage) == 0);
  return usage.ru_maxrss / 1024;
}

TEST_CASE("a value is freed after its last use") {
  // A thousand arrays of 1 MiB.
  std::string text = "ENTRY main {\n x0 = s32[262144] iota(), iota_dimension=0\n";
  for (int i = 1; i < 1000; ++i) {
    absl::SubstituteAndAppend(&text, " x$0 = s32[262144] reshape(x$1)\n", i, i - 1);
  }
  const int64_t before = PeakResidentMiB();
  CHECK(Run(text + "last = s32[1] slice(x999), slice={[262143:262144]} }") == "s32[1] {262143}");
  CHECK(PeakResidentMiB() - before < 400);  // A sanitizer holds on to 256 MiB of freed memory.
}

TEST_CASE("annotations, barriers and collectives over one device change nothing") {
  CHECK(Run(R"(
    add { x = f32[] parameter(0)  y = f32[] parameter(1)  ROOT z = f32[] add(x, y) }
    ENTRY main {
      a = f32[2] constant({1, 2})
      b = f32[2] custom-call(a), custom_call_target="Sharding"
      c = f32[2] opt-barrier(b)
      start = (f32[2], f32[2], u32[]) copy-start(c)
      d = f32[2] copy-done(start)
      e = f32[2] all-reduce(d), replica_groups={{0}}, to_apply=add
      f = f32[2] all-gather(e), replica_groups={}, dimensions={0}
      g = f32[2] collective-permute(f), source_target_pairs={{0,0}}
      order = token[] after-all()
      h = f32[2] add-dependency(g, order)
      unsent = f32[2] collective-permute(h), source_target_pairs={}
      id = u32[] replica-id()
      ROOT result = (f32[2], f32[2], u32[]) tuple(h, unsent, id)
    })") == "f32[2] {1, 2}; f32[2] {0, 0}; u32[] 0");
}

TEST_CASE("everything that cannot run is listed at once") {
  CHECK(Run(R"(add {
  x = f32[] parameter(0)
  y = f32[] parameter(1)
  ROOT z = f32[] frobnicate(x, y)
}
ENTRY main {
  a = f32[2] constant({1, 2})
  b = f32[2] custom-call(a), custom_call_target="vendor"
  c = f32[2] custom-call(b), custom_call_target="vendor"
  ROOT d = f32[2] all-reduce(c), replica_groups={{0,1}}, to_apply=add
})") == "UNIMPLEMENTED: test.hlo:4:3: the interpreter cannot run frobnicate\n"
        "test.hlo:8:3: the interpreter cannot run custom-call to vendor (and 1 more)\n"
        "test.hlo:10:3: the interpreter cannot run all-reduce over several devices");
}

TEST_CASE("an array beyond any machine's memory is refused") {
  CHECK(Run("ENTRY main { ROOT a = f32[1000000000,1000000] iota(), iota_dimension=0 }")
            .starts_with("RESOURCE_EXHAUSTED: test.hlo:1:"));
}

TEST_CASE("arguments must fit the parameters") {
  const std::unique_ptr<Module> module = Parse("ENTRY main {\n  x = f32[2] parameter(0)\n}");
  CHECK(Interpret(*module, {}).status() ==
        absl::InvalidArgumentError("expected 1 arguments, found 0"));
  const std::vector<Literal> wrong = {Literal(Shape::Scalar(ElementType::kS32))};
  CHECK(Interpret(*module, wrong).status() ==
        absl::InvalidArgumentError("test.hlo:2:3: argument 0 must be f32[2], found s32[]"));
}

TEST_CASE("Evaluate folds one instruction, with all that it calls") {
  const std::unique_ptr<Module> module = Parse(kSquares);
  const Instruction& loop = *module->entry()->root()->operand(0);
  std::vector<Literal> state = {Literal(loop.shape().elements()[0]),
                                Literal(loop.shape().elements()[1])};
  state[0].SetInteger(0, 3);
  CHECK(FormatLiteral(ValueOf(Evaluate(loop, state))[1]) == "s32[4] {0, 0, 0, 9}");
  CHECK(FormatLiteral(state[1]) == "s32[4] {0, 0, 0, 0}");
  CHECK(FormatLiteral(ValueOf(Evaluate(*loop.operand(0)->operand(1), {}))[0]) ==
        "s32[4] {0, 1, 2, 3}");
}

TEST_CASE("Evaluate does not fold a side effect") {
  const std::unique_ptr<Module> module =
      Parse("ENTRY main { ROOT s = u64[2] rng-get-and-update-state(), delta=1 }");
  CHECK(absl::IsInvalidArgument(Evaluate(*module->entry()->root(), {}).status()));
}

}  // namespace
}  // namespace hlokit::testing
