#include <catch2/catch_test_macros.hpp>
#include <cstdlib>

#include "absl/strings/numbers.h"
#include "tests/emitters/kernel_check.h"
#include "tests/random/random_module.h"

namespace hlokit {
namespace {

// HLOKIT_RANDOM_FUSIONS=20000 makes it a long search.
int FusionCount() {
  const char* wanted = std::getenv("HLOKIT_RANDOM_FUSIONS");
  int count = 0;
  return wanted != nullptr && absl::SimpleAtoi(wanted, &count) ? count : 400;
}

// Compile runs the plan checker on every plan.
TEST_CASE("Random fusions match the interpreter under every budget and policy") {
  constexpr PlanOptions kOptions[] = {
      {},
      {.max_code_growth = 1, .max_recompute = 1},
      {},
      {.max_code_growth = 2, .max_recompute = 1000},
      {.inline_policy = InlinePolicy::kNever},
  };
  int several_launches = 0;
  for (int seed = 0; seed < FusionCount(); ++seed) {
    CAPTURE(seed);
    const PlanOptions& options = kOptions[seed % std::size(kOptions)];
    const int size = options.inline_policy == InlinePolicy::kNever ? 1 + seed % 3 : 1 + seed % 17;
    const Compilation compilation =
        CheckKernels(random::RandomFusion(seed, size), {.plan = options, .assemble = seed < 400});
    several_launches += LaunchCount(compilation) > 1 ? 1 : 0;
  }
  CHECK(several_launches > FusionCount() / 10);
}

}  // namespace
}  // namespace hlokit
