#include "support/child_process.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "support/byte_size.h"
#include "support/files.h"
#include "support/interrupts.h"
#include "support/status_macros.h"
#include "support/stopwatch.h"

namespace hlokit {
namespace {

using Ending = ChildResult::Ending;

constexpr absl::Duration kTick = absl::Milliseconds(50);
constexpr size_t kKeptOutputBytes = 1 << 20;
constexpr int kCannotStart = 126;

class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  ~Descriptor() { Close(); }

  int number() const { return number_; }
  bool is_open() const { return number_ >= 0; }
  void Close() {
    if (is_open()) close(std::exchange(number_, -1));
  }

 private:
  int number_;
};

struct Pipe {
  Descriptor reader;
  Descriptor writer;
};

absl::Status CannotStart() {
  return Exhausted("cannot start a process: ", std::generic_category().message(errno));
}

absl::StatusOr<Pipe> MakePipe() {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return CannotStart();
  return Pipe{Descriptor(ends[0]), Descriptor(ends[1])};
}

// Not open on most virtual machines.
Descriptor CountInstructionsOf(pid_t child) {
  perf_event_attr event = {.type = PERF_TYPE_HARDWARE,
                           .size = sizeof(perf_event_attr),
                           .config = PERF_COUNT_HW_INSTRUCTIONS};
  event.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
  event.inherit = event.exclude_kernel = event.exclude_hv = 1;
  return Descriptor(
      static_cast<int>(syscall(SYS_perf_event_open, &event, child, -1, -1, PERF_FLAG_FD_CLOEXEC)));
}

std::optional<int64_t> ReadCount(const Descriptor& counter) {
  struct {
    int64_t count, time_enabled, time_running;
  } reading = {};
  const bool whole = read(counter.number(), &reading, sizeof(reading)) == sizeof(reading) &&
                     reading.time_running == reading.time_enabled && reading.count > 0;
  return whole ? std::optional(reading.count) : std::nullopt;
}

struct Usage {
  absl::Duration cpu_time;
  int64_t memory_bytes = 0;
};

Usage UsageOfGroup(pid_t group) {
  // The fields of /proc/PID/stat, as proc(5) numbers them. The second is a name in parentheses.
  constexpr size_t kFirstAfterName = 3, kGroup = 5, kFirstTime = 14, kLastTime = 17, kPages = 24;
  Usage usage;
  std::error_code ignored;
  for (const auto& process : std::filesystem::directory_iterator("/proc", ignored)) {
    if (!absl::ascii_isdigit(process.path().filename().native().front())) continue;
    const std::string line = ReadWholeFile(process.path() / "stat").value_or("");
    const std::vector<std::string_view> fields =
        absl::StrSplit(std::string_view(line).substr(line.rfind(')') + 1), ' ', absl::SkipEmpty());
    const auto field = [&fields](size_t number) {
      const size_t i = number - kFirstAfterName;
      int64_t value = 0;
      return i < fields.size() && absl::SimpleAtoi(fields[i], &value) ? value : 0;
    };
    if (field(kGroup) != group) continue;
    for (size_t number = kFirstTime; number <= kLastTime; ++number) {
      usage.cpu_time += absl::Seconds(field(number)) / sysconf(_SC_CLK_TCK);
    }
    usage.memory_bytes += field(kPages) * sysconf(_SC_PAGESIZE);
  }
  return usage;
}

std::optional<Ending> LimitPassed(const Usage& usage, const ChildLimits& limits) {
  if (usage.memory_bytes > limits.memory_bytes) return Ending::kMemory;
  if (usage.cpu_time > limits.cpu_time) return Ending::kCpuTime;
  return std::nullopt;
}

// A child's standard output and standard error.
class Streams {
 public:
  Streams(Descriptor out, Descriptor err, ChildResult& result)
      : pipes_{std::move(out), std::move(err)}, texts_{&result.out, &result.err} {}

  bool is_open() const { return pipes_[0].is_open() || pipes_[1].is_open(); }

  // Returns whether anything happened in that time.
  bool Read(absl::Duration patience) {
    pollfd waits[] = {{pipes_[0].number(), POLLIN, 0}, {pipes_[1].number(), POLLIN, 0}};
    if (poll(waits, 2, static_cast<int>(absl::ToInt64Milliseconds(patience))) <= 0) return false;
    for (const int i : {0, 1}) {
      if (waits[i].revents == 0) continue;
      std::array<char, 1 << 16> chunk;
      const ssize_t count = read(waits[i].fd, chunk.data(), chunk.size());
      if (count == 0) pipes_[i].Close();
      if (count > 0) texts_[i]->append(chunk.data(), count);
      if (texts_[i]->size() > 2 * kKeptOutputBytes) texts_[i]->erase(0, kKeptOutputBytes);
    }
    return true;
  }

 private:
  Descriptor pipes_[2];
  std::string* texts_[2];
};

// Leaves it a zombie, so that its number, which is the group's, is not given out again.
bool HasEnded(pid_t child) {
  siginfo_t info = {};
  return waitid(P_PID, child, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid == child;
}

// Returns when the child ends or passes a limit, which it names, or on an interrupt.
std::optional<Ending> Watch(pid_t child, const ChildLimits& limits, Streams& streams,
                            ChildResult& result) {
  const Stopwatch stopwatch;
  for (absl::Duration next_look = kTick; !HasEnded(child) && !DeferInterrupts::IsPending();) {
    // Closing its streams is nearly the last thing that a process does.
    streams.Read(streams.is_open() ? kTick : absl::Milliseconds(1));
    const absl::Duration elapsed = stopwatch.Elapsed();
    if (elapsed < next_look) continue;
    next_look = elapsed + kTick;
    const Usage usage = UsageOfGroup(child);
    result.cpu_time = std::max(result.cpu_time, usage.cpu_time);
    if (const std::optional<Ending> limit = LimitPassed(usage, limits)) return limit;
    if (elapsed > limits.wall_time) return Ending::kWallTime;
  }
  return std::nullopt;
}

// Ends the group, and fills in how its leader ended.
void Reap(pid_t child, std::optional<Ending> limit, const ChildLimits& limits,
          ChildResult& result) {
  kill(-child, SIGKILL);
  int status = 0;
  rusage used = {};
  while (wait4(child, &status, 0, &used) < 0 && errno == EINTR) {
  }
  result.cpu_time = std::max(result.cpu_time, absl::DurationFromTimeval(used.ru_utime) +
                                                  absl::DurationFromTimeval(used.ru_stime));
  // It may have passed one since the last look.
  if (!limit) limit = LimitPassed({result.cpu_time, used.ru_maxrss * 1024}, limits);
  result.ending = limit.value_or(WIFEXITED(status) ? Ending::kExit : Ending::kSignal);
  if (!limit) result.code = WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status);
}

[[noreturn]] void BeChild(absl::FunctionRef<int()> task, Pipe& start, const Pipe& out,
                          const Pipe& err) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // A crash is expected here, perhaps a thousand times.
  const rlimit no_core = {0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  dup2(out.writer.number(), STDOUT_FILENO);
  dup2(err.writer.number(), STDERR_FILENO);
  // The parent closes its end once the group and the counter are set up.
  start.writer.Close();
  char nothing = 0;
  if (read(start.reader.number(), &nothing, 1) != 0) _exit(kCannotStart);
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
  const int code = task();
  std::fflush(nullptr);
  _exit(code);
}

// The program is "$0" and the file "$1", so neither needs quoting.
std::string ShellScript(const std::string& command) {
  std::error_code ignored;
  if (std::filesystem::is_regular_file(command, ignored)) {
    return command.starts_with('/') ? R"(exec "$0" "$1")" : R"(exec "./$0" "$1")";
  }
  std::string script;
  char quote = 0;
  for (const char c : command) {
    if (c == '}' && script.ends_with('{')) {
      script.pop_back();
      script += quote == '"' ? "${1}" : quote == '\'' ? R"('"$1"')" : R"("$1")";
      continue;
    }
    if (quote == 0 ? c == '"' || c == '\'' : c == quote) quote = quote == 0 ? c : '\0';
    script += c;
  }
  return script == command ? absl::StrCat(absl::StripAsciiWhitespace(script), R"( "$1")") : script;
}

}  // namespace

std::string DescribeEnding(const ChildResult& result, const ChildLimits& limits) {
  switch (result.ending) {
    case Ending::kExit:
      return absl::StrCat("exits with ", result.code);
    case Ending::kSignal:
      return absl::StrCat("dies of signal ", result.code, " (", strsignal(result.code), ")");
    case Ending::kWallTime:
      return absl::StrCat("takes more than ", absl::ToDoubleSeconds(limits.wall_time), " s");
    case Ending::kCpuTime:
      return absl::StrCat("takes more than ", absl::ToDoubleSeconds(limits.cpu_time),
                          " s of CPU time");
    case Ending::kMemory:
      break;
  }
  return absl::StrCat("needs more than ", FormatBytes(limits.memory_bytes), " of memory");
}

std::vector<std::string> ShellWords(const std::string& command, const std::string& file) {
  return {"/bin/sh", "-c", ShellScript(command), command, file};
}

int Exec(std::vector<std::string> words) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  execvp(pointers[0], pointers.data());
  return kCannotStart;
}

absl::StatusOr<ChildResult> RunCommand(const std::string& command, const std::string& file,
                                       const ChildLimits& limits) {
  return RunInChild([&] { return Exec(ShellWords(command, file)); }, limits);
}

absl::StatusOr<ChildResult> RunInChild(absl::FunctionRef<int()> task, const ChildLimits& limits) {
  const DeferInterrupts deferred;
  HLOKIT_ASSIGN_OR_RETURN(Pipe start, MakePipe());
  HLOKIT_ASSIGN_OR_RETURN(Pipe out, MakePipe());
  HLOKIT_ASSIGN_OR_RETURN(Pipe err, MakePipe());
  // Or the child would print it again.
  std::fflush(nullptr);
  const Stopwatch stopwatch;
  const pid_t child = fork();
  if (child < 0) return CannotStart();
  if (child == 0) BeChild(task, start, out, err);

  setpgid(child, child);
  const Descriptor counter = CountInstructionsOf(child);
  for (Pipe* pipe : {&out, &err, &start}) pipe->writer.Close();
  ChildResult result;
  Streams streams(std::move(out.reader), std::move(err.reader), result);
  Reap(child, Watch(child, limits, streams, result), limits, result);
  result.wall_time = stopwatch.Elapsed();
  // What left the group may write for ever, so this takes no more than the pipes can hold.
  for (int i = 0; i < 16 && streams.Read(absl::ZeroDuration()); ++i) {
  }
  if (DeferInterrupts::IsPending()) return absl::CancelledError("interrupted");
  result.instructions = ReadCount(counter);
  return result;
}

}  // namespace hlokit
