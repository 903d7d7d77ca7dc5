#include "tools/common/flag_set.h"

#include <string>
#include <vector>

#include "catch2/catch_test_macros.hpp"

namespace hlokit {
namespace {

using Words = std::vector<std::string>;

struct Tool {
  Tool() {
    set.StartGroup("All");
    set.AddSwitch("fast_math", "Is quick.", fast);
    set.AddText("o", "OUT", "Is written.", out);
    set.AddCount("jobs", "Work at once.", 1, jobs);
    set.AddChoice("mode", "a|b", "Picks one.", mode, {{"a", 'a'}, {"b", 'b'}});
  }

  // "ok", or the error.
  std::string Parse(const Words& words) {
    const absl::Status status = set.Parse(words, line);
    return status.ok() ? "ok" : std::string(status.message());
  }

  bool fast = false;
  std::string out = "unset";
  int jobs = 0;
  char mode = 0;
  FlagSet set;
  CommandLine line;
};

TEST_CASE("a switch has XLA's spellings and Abseil's") {
  for (const Words& words : {Words{"--fast_math"}, Words{"-fast-math"}, Words{"--fast_math=1"},
                             Words{"--fast_math", "true"}}) {
    Tool tool;
    CHECK(tool.Parse(words) == "ok");
    CHECK(tool.fast);
    CHECK(tool.line.files.empty());
  }
  for (const char* off : {"--nofast_math", "--fast_math=false", "--fast_math=False"}) {
    Tool tool;
    CHECK(tool.Parse({"--fast_math", off}) == "ok");
    CHECK(!tool.fast);
  }
}

TEST_CASE("flags, values and files mix") {
  Tool tool;
  CHECK(tool.Parse({"a", "--jobs", "3", "--fast_math", "-", "-o=", "--mode=B", "--", "--jobs"}) ==
        "ok");
  CHECK(tool.line.files == Words{"a", "-", "--jobs"});
  CHECK(tool.jobs == 3);
  CHECK(tool.out.empty());
  CHECK(tool.mode == 'b');
}

TEST_CASE("an error names the flag and what it takes") {
  CHECK(Tool().Parse({"--jobs=0"}) == "--jobs=0: expected a whole number from 1 to 2147483647");
  CHECK(Tool().Parse({"--mode=c"}) == "--mode=c: expected a|b");
  CHECK(Tool().Parse({"-o", "--fast_math"}) == "-o needs a value: OUT");
  CHECK(Tool().Parse({"--nojobs"}) == "unknown flag --nojobs; --help lists the flags");
}

TEST_CASE("XLA's own flags only warn") {
  Tool tool;
  CHECK(tool.Parse({"--xla_gpu_level=2", "--noxla_cpu_fast"}) == "ok");
  CHECK(tool.set.ParseXlaFlags(" --other\n-o='two words' ", tool.line).ok());
  CHECK(tool.out == "two words");
  CHECK(tool.line.warnings.size() == 3);
  CHECK(!tool.set.ParseXlaFlags("--jobs=many", tool.line).ok());
}

}  // namespace
}  // namespace hlokit
