#ifndef HLOKIT_SUPPORT_STATUS_MACROS_H_
#define HLOKIT_SUPPORT_STATUS_MACROS_H_

// A status code says whose fault an error is, and the tools turn it into an exit code:
//
//   InvalidArgument, NotFound, PermissionDenied    bad flags or bad input          exit 1
//   Unimplemented, Unavailable, ResourceExhausted  valid input we cannot run here  exit 3

#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"

namespace hlokit {

// The message of each is absl::StrCat(parts...).
absl::Status Invalid(const auto&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(parts...));
}
absl::Status Unimplemented(const auto&... parts) {
  return absl::UnimplementedError(absl::StrCat(parts...));
}
absl::Status Exhausted(const auto&... parts) {
  return absl::ResourceExhaustedError(absl::StrCat(parts...));
}

// Invalid, for a fault that has no place in its file.
absl::Status InvalidFile(std::string_view file, const auto&... parts) {
  return Invalid(file, ":1:1: ", parts...);
}

}  // namespace hlokit

#define HLOKIT_RETURN_IF_ERROR(expression)                                \
  do {                                                                    \
    if (absl::Status hlokit_status = (expression); !hlokit_status.ok()) { \
      return hlokit_status;                                               \
    }                                                                     \
  } while (false)

// HLOKIT_ASSIGN_OR_RETURN(Shape shape, ParseShape(text));
#define HLOKIT_ASSIGN_OR_RETURN(target, ...) \
  HLOKIT_ASSIGN_OR_RETURN_VIA(HLOKIT_JOIN(hlokit_result_, __LINE__), target, __VA_ARGS__)

#define HLOKIT_ASSIGN_OR_RETURN_VIA(result, target, ...) \
  auto result = (__VA_ARGS__);                           \
  if (!(result).ok()) return std::move(result).status(); \
  target = *std::move(result)  // NOLINT(bugprone-macro-parentheses): it may be a declaration.

#define HLOKIT_JOIN(a, b) HLOKIT_JOIN_EXPANDED(a, b)
#define HLOKIT_JOIN_EXPANDED(a, b) a##b

#endif  // HLOKIT_SUPPORT_STATUS_MACROS_H_
