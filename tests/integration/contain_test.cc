#include "integration/c/contain.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cfenv>
#include <memory>
#include <new>
#include <string>

#include "support/check.h"

namespace hlokit {
namespace {

using Catch::Matchers::ContainsSubstring;

TEST_CASE("a failed check unwinds, and comes back as a located error") {
  const auto owner = std::make_shared<int>(3);
  const absl::Status status = RunContained([&owner] {
    const std::shared_ptr<int> held(owner, owner.get());
    HLOKIT_CHECK(*held == 4, "it holds ", *held);
    return absl::OkStatus();
  });
  CHECK(absl::IsInternal(status));
  CHECK_THAT(std::string(status.message()),
             ContainsSubstring("contain_test.cc:") && ContainsSubstring("*held == 4: it holds 3"));
  CHECK(owner.use_count() == 1);
}

TEST_CASE("an unreachable line and a lack of memory are errors too") {
  CHECK(absl::IsInternal(RunContained([]() -> absl::Status { FailCheck("no"); })));
  CHECK(absl::IsResourceExhausted(RunContained([]() -> absl::Status { throw std::bad_alloc(); })));
  CHECK(absl::IsNotFound(RunContained([] { return absl::NotFoundError("its own"); })));
}

TEST_CASE("the host's rounding mode neither reaches the work nor changes") {
  std::fesetround(FE_UPWARD);
  int inside = -1;
  const absl::Status status = RunContained([&inside] {
    inside = std::fegetround();
    return absl::OkStatus();
  });
  const int after = std::fegetround();
  std::fesetround(FE_TONEAREST);
  CHECK(status.ok());
  CHECK(inside == FE_TONEAREST);
  CHECK(after == FE_UPWARD);
}

}  // namespace
}  // namespace hlokit
