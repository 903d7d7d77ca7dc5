#include "xla_passes/program/lowering.h"

#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "catch2/catch_test_macros.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "hlo/data/compare.h"
#include "hlo/data/random_arguments.h"
#include "hlo/eval/interpreter.h"
#include "hlo/text/parser.h"
#include "hlo/text/printer.h"
#include "tests/random/random_module.h"
#include "tests/support/value_of.h"
#include "tests/xla_passes/program/simulator.h"
#include "xla_passes/memory/schedule.h"
#include "xla_passes/program/buffer_assignment.h"

namespace hlokit {
namespace {

using Catch::Matchers::ContainsSubstring;
using enum ProgramStep::Kind;

struct Lowered {
  explicit Lowered(std::unique_ptr<Module> source, const ProgramOptions& options = {})
      : module(std::move(source)),
        program(ValueOf(LowerToProgram(*module, options))),
        buffers(ValueOf(AssignBuffers(program))) {}
  explicit Lowered(std::string_view text, const ProgramOptions& options = {})
      : Lowered(ValueOf(ParseModule(text)), options) {}

  // "none" if the program computes what the interpreter does.
  std::string Mismatch() const {
    const std::vector<Literal> arguments = ValueOf(RandomArguments(*module, 1));
    const auto results = Simulate(program, buffers, arguments);
    if (!results.ok()) return std::string(results.status().message());
    return DescribeMismatch(ValueOf(Interpret(*module, arguments)), *results).value_or("none");
  }

  // Of one large array, and inside loops only.
  int CopiesInLoops() const {
    int depth = 0;
    int copies = 0;
    for (const ProgramStep& step : program.steps) {
      if (step.kind == kLoopBegin) ++depth;
      if (step.kind == kLoopEnd) --depth;
      if (step.kind == kCopy && depth > 0 && program.buffers[step.uses[0].buffer].bytes >= 1024) {
        ++copies;
      }
    }
    return copies;
  }

  std::unique_ptr<Module> module;
  Program program;
  BufferAssignment buffers;
};

// Three rounds over (i, a, b). `body` defines the next a and b.
std::string Loop(std::string_view body, std::string_view callees = "") {
  return absl::Substitute(R"(HloModule m
$1
condition {
  state = $2 parameter(0)
  i = s32[] get-tuple-element(state), index=0
  three = s32[] constant(3)
  ROOT again = pred[] compare(i, three), direction=LT
}
body {
  state = $2 parameter(0)
  i = s32[] get-tuple-element(state), index=0
  a = s32[256] get-tuple-element(state), index=1
  b = s32[256] get-tuple-element(state), index=2
  piece = s32[1] dynamic-slice(b, i), dynamic_slice_sizes={1}
  $0
  one = s32[] constant(1)
  next_i = s32[] add(i, one)
  ROOT next = $2 tuple(next_i, next_a, next_b)
}
ENTRY main {
  a = s32[256] parameter(0)
  b = s32[256] parameter(1)
  zero = s32[] constant(0)
  start = $2 tuple(zero, a, b)
  loop = $2 while(start), condition=condition, body=body
  ROOT result = s32[256] get-tuple-element(loop), index=1
})",
                          body, callees, "(s32[], s32[256], s32[256])");
}

TEST_CASE("random programs compute what the interpreter does, scheduled or not") {
  int64_t copies = 0;
  int64_t loops = 0;
  for (uint64_t seed = 0; seed < 300; ++seed) {
    const std::string text = PrintModule(*random::RandomModule(seed, {random::Profile::kBuffers}));
    CAPTURE(seed, text);
    std::unique_ptr<Module> module = ValueOf(ParseModule(text));
    if (std::vector<Remark> remarks; seed % 2 == 0) ScheduleForMemory(*module, remarks);
    const Lowered lowered(std::move(module));
    REQUIRE(lowered.Mismatch() == "none");
    copies += lowered.program.CountSteps(kCopy);
    loops += lowered.program.CountSteps(kLoopBegin);
  }
  CHECK(copies > 300);
  CHECK(loops > 100);
}

TEST_CASE("the simulator notices a buffer that is reused too early") {
  Lowered lowered(R"(HloModule m
ENTRY main {
  x = s32[8] parameter(0)
  a = s32[8] negate(x)
  b = s32[8] add(x, x)
  c = s32[8] multiply(b, b)
  ROOT d = s32[16] concatenate(a, c), dimensions={0}
})");
  REQUIRE(lowered.Mismatch() == "none");
  const auto written_by = [&](int step) { return lowered.program.steps[step].uses.back().buffer; };
  lowered.buffers.addresses[written_by(2)] = lowered.buffers.addresses[written_by(1)];
  CHECK_THAT(lowered.Mismatch(), ContainsSubstring("elements differ"));
}

TEST_CASE("views launch nothing") {
  const Lowered lowered(R"(HloModule m
sum {
  a = f32[] parameter(0)
  b = f32[] parameter(1)
  ROOT s = f32[] add(a, b)
}
ENTRY main {
  x = f32[4,6] parameter(0)
  flat = f32[24] reshape(x)
  cast = f32[6,4] bitcast(flat)
  turned = f32[4,6]{0,1} transpose(cast), dimensions={1,0}
  pair = (f32[4,6]{0,1}, f32[24]) tuple(turned, flat)
  held = (f32[4,6]{0,1}, f32[24]) opt-barrier(pair)
  first = f32[4,6]{0,1} get-tuple-element(held), index=0
  token = token[] after-all()
  later = f32[4,6]{0,1} add-dependency(first, token)
  start = (f32[4,6]{0,1:S(5)}, f32[4,6]{0,1}, u32[]) copy-start(later)
  done = f32[4,6]{0,1:S(5)} copy-done(start)
  back = f32[4,6]{0,1} custom-call(done), custom_call_target="MoveToDevice"
  summed = f32[4,6]{0,1} all-reduce(back), replica_groups={{0}}, to_apply=sum
  same = f32[4,6]{0,1} copy(summed)
  id = u32[] partition-id()
  ROOT result = (f32[4,6]{0,1}, u32[]) tuple(same, id)
})");
  CHECK(lowered.Mismatch() == "none");
  CHECK(lowered.program.CountSteps(kLaunch) == 0);
  // The trip to the host and back ends in the result.
  CHECK(lowered.program.CountSteps(kTransfer) == 2);
  CHECK(lowered.program.CountSteps(kCopy) == 0);
  CHECK(lowered.buffers.temp_bytes() == 0);
}

TEST_CASE("a parameter is updated in place only if it is donated") {
  constexpr std::string_view kEntry = R"(
ENTRY main {
  x = f32[256] parameter(0)
  piece = f32[4] parameter(1)
  i = s32[] parameter(2)
  ROOT y = f32[256] dynamic-update-slice(x, piece, i)
})";
  const Lowered kept(absl::StrCat("HloModule m", kEntry));
  const Lowered donated(absl::StrCat("HloModule m, input_output_alias={ {}: (0, {}) }", kEntry));
  CHECK(kept.Mismatch() == "none");
  CHECK(donated.Mismatch() == "none");
  CHECK(kept.program.results[0].buffer != kept.program.parameters[0].buffer);
  CHECK(donated.program.results[0].buffer == donated.program.parameters[0].buffer);
  CHECK(donated.program.CountSteps(kCopy) == 0);
  CHECK(donated.buffers.temp_bytes() == 0);
}

TEST_CASE("a loop updates its state in place and reads its invariants where they are") {
  const Lowered lowered(Loop(R"(next_a = s32[256] dynamic-update-slice(a, piece, i)
                                next_b = s32[256] copy(b))"));
  CHECK(lowered.Mismatch() == "none");
  CHECK(lowered.CopiesInLoops() == 0);
  CHECK(lowered.buffers.temp_bytes() < 1024);
}

TEST_CASE("loop state stays in place through a branch") {
  const Lowered lowered(Loop(R"(zero = s32[] constant(0)
    later = pred[] compare(i, zero), direction=GT
    next_a = s32[256] conditional(later, a, a), true_computation=keep, false_computation=update
    next_b = s32[256] copy(b))",
                             R"(keep {
    ROOT a = s32[256] parameter(0)
  }
  update {
    a = s32[256] parameter(0)
    piece = s32[1] constant({7})
    at = s32[] constant(9)
    ROOT updated = s32[256] dynamic-update-slice(a, piece, at)
  })"));
  CHECK(lowered.Mismatch() == "none");
  CHECK(lowered.CopiesInLoops() == 0);
}

TEST_CASE("swapping loop state takes three copies") {
  const Lowered lowered(Loop("next_a = s32[256] copy(b)\n next_b = s32[256] copy(a)"));
  CHECK(lowered.Mismatch() == "none");
  CHECK(lowered.CopiesInLoops() == 3);
}

TEST_CASE("scheduling puts a reader before the update that would otherwise copy") {
  const std::string text = Loop(R"(next_a = s32[256] dynamic-update-slice(a, piece, i)
                                   old = s32[1] dynamic-slice(a, i), dynamic_slice_sizes={1}
                                   next_b = s32[256] dynamic-update-slice(b, old, i))");
  std::unique_ptr<Module> module = ValueOf(ParseModule(text));
  std::vector<Remark> remarks;
  ScheduleForMemory(*module, remarks);
  const Lowered scheduled(std::move(module));
  CHECK(scheduled.Mismatch() == "none");
  CHECK(scheduled.CopiesInLoops() == 0);
  CHECK(Lowered(text).CopiesInLoops() > 0);
}

TEST_CASE("a long chain needs one temporary at a time beside the result") {
  constexpr int kLength = 5000;
  std::string text = "HloModule m\nENTRY main {\n v0 = f32[256] parameter(0)\n";
  for (int i = 1; i <= kLength; ++i) {
    absl::StrAppend(&text, "v", i, " = f32[256] negate(v", i - 1, ")\n");
  }
  const Lowered lowered(text + "}");
  CHECK(lowered.program.CountSteps(kLaunch) == kLength);
  CHECK(lowered.buffers.peak.bytes == 2048);
  CHECK(lowered.buffers.temp_bytes() <= 2048);
  CHECK(CheckMemoryLimit(lowered.program, lowered.buffers, 2048).ok());
  CHECK(absl::IsResourceExhausted(CheckMemoryLimit(lowered.program, lowered.buffers, 1000)));
}

TEST_CASE("all that cannot be compiled is listed at once") {
  constexpr std::string_view kText = R"(HloModule m
ENTRY main {
  x = f32[4] parameter(0)
  a = f32[4] custom-call(x), custom_call_target="__cublas$gemm"
  b = f32[4] custom-call(a), custom_call_target="__cublas$gemm"
  c = f32[8] all-gather(b), replica_groups={{0,1}}, dimensions={0}
  unused = f32[4] custom-call(x), custom_call_target="never_run"
  d = f32[8] custom-call(c), custom_call_target="mine"
  e = f32[8] custom-call(d), custom_call_target="yours"
  ROOT f = f32[8] custom-call(e), custom_call_target="mine"
})";
  const absl::Status status = LowerToProgram(*ValueOf(ParseModule(kText)), {}).status();
  REQUIRE(absl::IsUnimplemented(status));
  CHECK_THAT(std::string(status.message()),
             ContainsSubstring(":4:3: cannot run the vendor library call __cublas$gemm") &&
                 ContainsSubstring("(and 1 more like it)") &&
                 ContainsSubstring(":6:3: cannot run all-gather over several devices") &&
                 ContainsSubstring(":8:3: ") && ContainsSubstring(":9:3: ") &&
                 !ContainsSubstring(":10:3: ") && !ContainsSubstring(":7:3: "));
}

TEST_CASE("calls that nest too deep are refused") {
  std::string text = "HloModule m\nf0 {\n ROOT x = f32[] parameter(0)\n}\n";
  for (int i = 1; i <= kMaxControlDepth; ++i) {
    absl::StrAppend(&text, "f", i, " {\n x = f32[] parameter(0)\n y = f32[] call(x), to_apply=f",
                    i - 1, "\n}\n");
  }
  CHECK(absl::IsResourceExhausted(LowerToProgram(*ValueOf(ParseModule(text)), {}).status()));
}

}  // namespace
}  // namespace hlokit
