#ifndef HLOKIT_TOOLS_COMMON_LIMIT_FLAGS_H_
#define HLOKIT_TOOLS_COMMON_LIMIT_FLAGS_H_

#include <string_view>

#include "absl/time/time.h"
#include "support/child_process.h"
#include "tools/common/flag_set.h"

namespace hlokit {

// Takes a number of seconds, or a time with its unit, such as `500ms` or `2m`.
void AddDurationFlag(FlagSet& set, std::string_view name, std::string_view help,
                     absl::Duration& target);

// --timeout and --max_memory, for a tool that runs children. Sets `limits` to their defaults.
void AddLimitFlags(FlagSet& set, ChildLimits& limits);

}  // namespace hlokit

#endif  // HLOKIT_TOOLS_COMMON_LIMIT_FLAGS_H_
