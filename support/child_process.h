#ifndef HLOKIT_SUPPORT_CHILD_PROCESS_H_
#define HLOKIT_SUPPORT_CHILD_PROCESS_H_

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"

// Runs what may hang, crash or eat all memory, and survives it.
//
// The child leads a process group, and limits and figures are the whole group's. Nothing of the
// group outlives the call. An interrupt ends the group too; the call then fails as Cancelled if the
// caller holds a DeferInterrupts. The only other error is a machine that cannot start a process.
namespace hlokit {

// Looked at 20 times a second.
struct ChildLimits {
  absl::Duration wall_time = absl::InfiniteDuration();
  absl::Duration cpu_time = absl::InfiniteDuration();
  // Resident memory. A limit on address space would stop programs that only reserve it.
  int64_t memory_bytes = std::numeric_limits<int64_t>::max();
};

struct ChildResult {
  enum class Ending : uint8_t { kExit, kSignal, kWallTime, kCpuTime, kMemory };

  Ending ending = Ending::kExit;
  // The exit code or the signal; 0 past a limit.
  int code = 0;
  // The last mebibyte, at least, of each stream.
  std::string out;
  std::string err;
  absl::Duration wall_time;
  absl::Duration cpu_time;
  // Retired in user mode. Absent unless the machine counted all of them.
  std::optional<int64_t> instructions;

  bool succeeded() const { return ending == Ending::kExit && code == 0; }
  // Whether the shell says that it found no such program, or could not start it.
  bool never_started() const { return ending == Ending::kExit && (code == 126 || code == 127); }
};

// `exits with 1`, `takes more than 60 s`.
std::string DescribeEnding(const ChildResult& result, const ChildLimits& limits);

// Runs a program on a file. `command` is the program's path, or else a command for /bin/sh. The
// file takes the place of each `{}`, or comes last if there is none.
absl::StatusOr<ChildResult> RunCommand(const std::string& command, const std::string& file,
                                       const ChildLimits& limits);

// The program and the arguments that RunCommand starts.
std::vector<std::string> ShellWords(const std::string& command, const std::string& file);

// Replaces this process by a program with its arguments. If that fails, returns the exit code that
// `never_started` looks for.
int Exec(std::vector<std::string> words);

// Runs `task` in a copy of this process, which exits with its result. Needs: no other thread.
absl::StatusOr<ChildResult> RunInChild(absl::FunctionRef<int()> task, const ChildLimits& limits);

}  // namespace hlokit

#endif  // HLOKIT_SUPPORT_CHILD_PROCESS_H_
