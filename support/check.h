#ifndef HLOKIT_SUPPORT_CHECK_H_
#define HLOKIT_SUPPORT_CHECK_H_

// Checks of our own invariants. Bad input gets an absl::Status instead.
//
// A failed check throws std::logic_error. The tools let that end the process, and the C API turns
// it into an error, so that a fault of ours never takes a host down.
//
//   HLOKIT_CHECK(a.type() == b.type(), "in ", instruction.name());

#include <source_location>
#include <stdexcept>
#include <string_view>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"

// The arguments after the condition are those of absl::StrCat, and are evaluated only on failure.
#define HLOKIT_CHECK(condition, ...) \
  ((condition) ? void()              \
               : ::hlokit::FailCheck(absl::StrCat(#condition __VA_OPT__(, ": ", ) __VA_ARGS__)))

namespace hlokit {

[[noreturn, gnu::cold]] inline void FailCheck(
    std::string_view what, std::source_location where = std::source_location::current()) {
  throw std::logic_error(
      absl::StrCat(where.file_name(), ":", where.line(), ": check failed: ", what));
}

inline void CheckOk(const absl::Status& status,
                    std::source_location where = std::source_location::current()) {
  if (!status.ok()) FailCheck(status.ToString(), where);
}

}  // namespace hlokit

#endif  // HLOKIT_SUPPORT_CHECK_H_
