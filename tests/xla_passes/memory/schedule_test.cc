#include "xla_passes/memory/schedule.h"

#include <algorithm>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "catch2/catch_test_macros.hpp"
#include "hlo/data/random_stream.h"
#include "hlo/ir/verifier.h"
#include "hlo/text/parser.h"
#include "hlo/text/printer.h"
#include "tests/support/value_of.h"

namespace hlokit {
namespace {

// For a graph without views: an array lives from its instruction to its last user.
int64_t PlainPeak(const Computation& computation) {
  int64_t peak = 0;
  for (int step = 0; step < computation.size(); ++step) {
    std::vector<bool> live(computation.size());
    live[step] = true;
    live[computation.root()->index()] = true;
    for (const Instruction* user : computation.instructions().subspan(step)) {
      for (const Instruction* operand : user->operands()) live[operand->index()] = true;
    }
    int64_t bytes = 0;
    for (const Instruction* made : computation.instructions().first(step + 1)) {
      if (live[made->index()] && made->op() != Op::kParameter) bytes += made->shape().byte_size();
    }
    peak = std::max(peak, bytes);
  }
  return peak;
}

std::unique_ptr<Module> Scheduled(std::string_view text) {
  std::unique_ptr<Module> module = ValueOf(ParseModule(text));
  std::vector<Remark> remarks;
  ScheduleForMemory(*module, remarks);
  REQUIRE(Verify(*module).ok());
  REQUIRE(module->is_scheduled());
  return module;
}

int PlaceOf(const Module& module, std::string_view name) {
  return (*std::ranges::find(module.entry()->instructions(), name, &Instruction::name))->index();
}

// Makes all its large arrays before it shrinks any. `attributes` are those of the first shrinking.
std::string WideFirst(int width, std::string_view header = "", std::string_view attributes = "") {
  std::string text =
      absl::StrCat("HloModule m", header, "\nENTRY main {\n s0 = f32[1] parameter(0)\n");
  for (int i = 1; i <= width; ++i) {
    absl::SubstituteAndAppend(&text, "wide$0 = f32[1,256] broadcast(s0), dimensions={0}\n", i);
  }
  for (int i = 1; i <= width; ++i) {
    absl::SubstituteAndAppend(&text,
                              "thin$0 = f32[1] custom-call(wide$0), custom_call_target=\"f\"$2\n"
                              "s$0 = f32[1] add(s$1, thin$0)\n",
                              i, i - 1, i == 1 ? attributes : "");
  }
  return text + "}";
}

TEST_CASE("large values are made one at a time") {
  CHECK(PlainPeak(*ValueOf(ParseModule(WideFirst(8)))->entry()) > 8 * 1024);
  CHECK(PlainPeak(*Scheduled(WideFirst(8))->entry()) < 2 * 1024);
}

TEST_CASE("a scheduled module keeps its order") {
  const std::string text = WideFirst(8, ", is_scheduled=true");
  CHECK(PrintModule(*Scheduled(text)) == PrintModule(*ValueOf(ParseModule(text))));
}

TEST_CASE("control predecessors come first, whatever that costs") {
  const auto module = Scheduled(WideFirst(8, "", ", control-predecessors={wide7, wide8}"));
  CHECK(PlaceOf(*module, "wide7") < PlaceOf(*module, "thin1"));
  CHECK(PlaceOf(*module, "wide8") < PlaceOf(*module, "thin1"));
  CHECK(PlainPeak(*module->entry()) < 4 * 1024);
}

TEST_CASE("side effects keep their order") {
  const std::string text = R"(HloModule m
ENTRY main {
  x = f32[1] parameter(0)
  first = f32[4096] custom-call(x), custom_call_target="f"$0
  second = f32[4096] custom-call(x), custom_call_target="f"$0
  thin = f32[1] slice(second), slice={[0:1]}
  ROOT both = (f32[4096], f32[1]) tuple(first, thin)
})";
  const auto pure = Scheduled(absl::Substitute(text, ""));
  const auto effects = Scheduled(absl::Substitute(text, ", custom_call_has_side_effect=true"));
  CHECK(PlaceOf(*pure, "second") < PlaceOf(*pure, "first"));
  CHECK(PlaceOf(*effects, "first") < PlaceOf(*effects, "second"));
}

TEST_CASE("random graphs never get worse, and mostly get better") {
  int better = 0;
  for (uint64_t seed = 0; seed < 100; ++seed) {
    RandomStream random(seed);
    std::string text = "HloModule m\nENTRY main {\n v0 = f32[1] parameter(0)\n";
    for (int i = 1; i < 40; ++i) {
      const int64_t size = 1 << random.Below(12);
      const int64_t first = random.Below(i);
      absl::SubstituteAndAppend(&text,
                                "v$0 = f32[$1] custom-call(v$2, v$3), custom_call_target=\"f\"\n",
                                i, size, first, random.Below(i));
    }
    text += "}";
    CAPTURE(text);
    const int64_t before = PlainPeak(*ValueOf(ParseModule(text))->entry());
    const int64_t after = PlainPeak(*Scheduled(text)->entry());
    CHECK(after <= before);
    if (after < before) ++better;
  }
  CHECK(better > 75);
}

TEST_CASE("a graph that is both deep and wide is scheduled") {
  const auto module = Scheduled(WideFirst(35000));
  CHECK(PlaceOf(*module, "thin17000") == PlaceOf(*module, "wide17000") + 1);
}

}  // namespace
}  // namespace hlokit
