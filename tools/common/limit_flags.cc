#include "tools/common/limit_flags.h"

#include "absl/strings/str_cat.h"
#include "support/byte_size.h"

namespace hlokit {

void AddDurationFlag(FlagSet& set, std::string_view name, std::string_view help,
                     absl::Duration& target) {
  set.Add(name, "SECONDS", help, [&target](std::string_view text) {
    const bool is_time =
        absl::ParseDuration(text, &target) || absl::ParseDuration(absl::StrCat(text, "s"), &target);
    if (is_time && target > absl::ZeroDuration()) return absl::OkStatus();
    return absl::InvalidArgumentError("expected a time above 0, such as 30, 500ms or 2m");
  });
}

void AddLimitFlags(FlagSet& set, ChildLimits& limits) {
  limits.wall_time = absl::Seconds(60);
  limits.memory_bytes = int64_t{4} << 30;
  AddDurationFlag(set, "timeout", "Stops a child after this much wall time. Default: 60.",
                  limits.wall_time);
  set.Add("max_memory", "SIZE", "Stops a child that holds more memory. Default: 4GiB.",
          [&limits](std::string_view text) {
            limits.memory_bytes = ParseBytes(text).value_or(0);
            if (limits.memory_bytes > 0) return absl::OkStatus();
            return absl::InvalidArgumentError("expected a size such as 512MiB or 8G");
          });
}

}  // namespace hlokit
