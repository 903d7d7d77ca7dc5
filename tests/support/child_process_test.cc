#include "support/child_process.h"

#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "catch2/catch_test_macros.hpp"
#include "support/files.h"
#include "tests/support/value_of.h"

namespace hlokit {
namespace {

using enum ChildResult::Ending;

bool IsRunning(std::string_view process) {
  const absl::StatusOr<std::string> state = ReadWholeFile(absl::StrCat("/proc/", process, "/stat"));
  return state.ok() && !absl::StrContains(*state, ") Z ");
}

TEST_CASE("a command gets its file whole, last or in place of the braces") {
  const std::string file = "a b;$c '\"";
  CHECK(ValueOf(RunCommand("printf %s", file, {})).out == file);
  CHECK(ValueOf(RunCommand(R"(printf %s {} '<{}>' "{}0")", file, {})).out ==
        absl::StrCat(file, "<", file, ">", file, "0"));
}

TEST_CASE("each way to end is told apart") {
  const ChildResult exited = ValueOf(RunCommand("echo out; echo err >&2; exit 7 # {}", "", {}));
  CHECK((exited.ending == kExit && exited.code == 7));
  CHECK(exited.out + exited.err == "out\nerr\n");
  CHECK(ValueOf(RunCommand("./no_such_program", "", {})).never_started());

  const ChildResult killed = ValueOf(RunInChild([] { return std::raise(SIGKILL); }, {}));
  CHECK((killed.ending == kSignal && killed.code == SIGKILL));

  const absl::Duration brief = absl::Milliseconds(50);
  CHECK(ValueOf(RunInChild([] { return pause(); }, {.wall_time = brief})).ending == kWallTime);
  CHECK(ValueOf(RunCommand("while :; do :; done # {}", "", {.cpu_time = brief})).ending ==
        kCpuTime);
  const auto hog = [] {
    const std::string block(128 << 20, 'x');
    return static_cast<int>(write(STDOUT_FILENO, block.data(), 1)) + pause();
  };
  CHECK(ValueOf(RunInChild(hog, {.memory_bytes = 96 << 20})).ending == kMemory);
}

TEST_CASE("what a child has started ends with it") {
  const ChildResult result = ValueOf(RunCommand("sleep 1000 & echo $! # {}", "", {}));
  REQUIRE(result.succeeded());
  // A signal takes a moment to arrive. If none was sent, the test's own time limit ends this.
  while (IsRunning(absl::StripAsciiWhitespace(result.out))) absl::SleepFor(absl::Milliseconds(1));
}

TEST_CASE("endless output is cut to its end") {
  const ChildResult result = ValueOf(RunCommand("head -c 9000000 /dev/zero; echo", "last", {}));
  CHECK(result.out.size() < 3 << 20);
  CHECK(result.out.ends_with("last\n"));
}

}  // namespace
}  // namespace hlokit
