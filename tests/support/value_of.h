#ifndef HLOKIT_TESTS_SUPPORT_VALUE_OF_H_
#define HLOKIT_TESTS_SUPPORT_VALUE_OF_H_

#include <utility>

#include "absl/status/statusor.h"
#include "catch2/catch_test_macros.hpp"

namespace hlokit {

// Ends the running test on an error.
template <typename T>
T ValueOf(absl::StatusOr<T> result) {
  INFO(result.status());
  REQUIRE(result.ok());
  return *std::move(result);
}

}  // namespace hlokit

#endif  // HLOKIT_TESTS_SUPPORT_VALUE_OF_H_
