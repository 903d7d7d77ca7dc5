#include "support/host_memory.h"

#include <sys/resource.h>

#include <algorithm>
#include <charconv>
#include <limits>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "support/byte_size.h"
#include "support/files.h"
#include "support/status_macros.h"

namespace hlokit {
namespace {

constexpr int64_t kKibibyte = 1024;
// Less than this is not worth reading five files for.
constexpr int64_t kAlwaysAvailable = int64_t{16} << 20;

// The number that follows `key` in a file.
std::optional<int64_t> ReadNumber(const std::string& path, std::string_view key = "") {
  const std::string contents = ReadWholeFile(path).value_or("");
  const size_t place = contents.find(key);
  if (place == std::string::npos) return std::nullopt;
  const std::string_view rest =
      absl::StripLeadingAsciiWhitespace(std::string_view(contents).substr(place + key.size()));
  int64_t number = 0;
  if (std::from_chars(rest.data(), rest.data() + rest.size(), number).ec != std::errc()) {
    return std::nullopt;
  }
  return number;
}

int64_t OwnBytes(std::string_view key) {
  return ReadNumber("/proc/self/status", key).value_or(0) * kKibibyte;
}

}  // namespace

int64_t ResidentBytes() { return OwnBytes("RssAnon:"); }

int64_t AvailableBytes() {
  int64_t available = std::numeric_limits<int64_t>::max();
  if (const auto free = ReadNumber("/proc/meminfo", "MemAvailable:")) available = *free * kKibibyte;
  for (const char* path :
       {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    if (const auto limit = ReadNumber(path)) {
      available = std::min(available, *limit - ResidentBytes());
    }
  }
  if (rlimit limit; getrlimit(RLIMIT_AS, &limit) == 0 && std::in_range<int64_t>(limit.rlim_cur)) {
    available = std::min(available, static_cast<int64_t>(limit.rlim_cur) - OwnBytes("VmSize:"));
  }
  return std::max<int64_t>(available, 0);
}

absl::Status CheckAvailable(int64_t bytes, std::string_view what) {
  if (bytes <= kAlwaysAvailable) return absl::OkStatus();
  const int64_t available = AvailableBytes();
  if (bytes <= available) return absl::OkStatus();
  return Exhausted(what, " needs ", FormatBytes(bytes), " of memory, and ", FormatBytes(available),
                   " is available");
}

}  // namespace hlokit
