#ifndef HLOKIT_TESTS_RUNTIME_CHECK_FAILURE_H_
#define HLOKIT_TESTS_RUNTIME_CHECK_FAILURE_H_

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "catch2/catch_test_macros.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"

namespace hlokit {

inline void CheckFailure(const absl::Status& status, absl::StatusCode code, std::string_view text) {
  CHECK(absl::StatusCodeToString(status.code()) == absl::StatusCodeToString(code));
  CHECK_THAT(std::string(status.message()), Catch::Matchers::ContainsSubstring(std::string(text)));
}

}  // namespace hlokit

#endif  // HLOKIT_TESTS_RUNTIME_CHECK_FAILURE_H_
