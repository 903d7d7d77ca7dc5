#ifndef HLOKIT_TESTS_HLO_EVAL_RUN_H_
#define HLOKIT_TESTS_HLO_EVAL_RUN_H_

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"
#include "catch2/catch_test_macros.hpp"
#include "hlo/eval/interpreter.h"
#include "hlo/ir/module.h"

namespace hlokit::testing {

// Fails the test on an error.
template <typename T>
T ValueOf(absl::StatusOr<T> result) {
  INFO(result.status());
  REQUIRE(result.ok());
  return *std::move(result);
}

std::string ReadFile(const std::filesystem::path& path);

// Errors name the file `test.hlo`.
std::unique_ptr<Module> Parse(std::string_view text);

// The results of a module without parameters, separated by "; ", or else its error.
std::string Run(std::string_view text, const InterpretOptions& options = {});

}  // namespace hlokit::testing

#endif  // HLOKIT_TESTS_HLO_EVAL_RUN_H_
