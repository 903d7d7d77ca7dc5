#include "driver/device.h"

#include <atomic>
#include <memory>
#include <vector>

#include "catch2/catch_test_macros.hpp"
#include "hlo/data/random_arguments.h"
#include "support/parallel.h"
#include "tests/support/inputs.h"
#include "tests/support/value_of.h"

namespace hlokit {
namespace {

constexpr char kText[] = R"(HloModule m, input_output_alias={ {}: (0, {}) }
ENTRY main {
  x = s32[1000] parameter(0)
  square = s32[1000] multiply(x, x)
  turned = s32[1000] reverse(square), dimensions={0}
  ROOT sum = s32[1000] add(turned, x)
})";

TEST_CASE("a loaded module outlives its device, and several threads run it at once") {
  const auto module = ParseOrFail(kText);
  const auto host = ValueOf(ValueOf(Device::Open(DeviceKind::kHost)).Load(*ParseOrFail(kText)));
  const auto reference = ValueOf(ValueOf(Device::Open(DeviceKind::kInterpreter)).Load(*module));
  std::atomic<int> matches = 0;
  ForEachInParallel(200, /*jobs=*/4, [&](int64_t seed) {
    const std::vector<Literal> arguments = *RandomArguments(*module, seed);
    const auto results = host->Run(arguments);
    if (results.ok() && results == reference->Run(arguments)) ++matches;
  });
  CHECK(matches == 200);
}

TEST_CASE("several threads load one module at once") {
  const auto module = ParseOrFail(kText);
  const Device host = ValueOf(Device::Open(DeviceKind::kHost));
  const std::vector<Literal> arguments = ValueOf(RandomArguments(*module, 0));
  const auto expected =
      ValueOf(ValueOf(Device::Open(DeviceKind::kInterpreter)).Load(*module))->Run(arguments);
  std::atomic<int> matches = 0;
  ForEachInParallel(8, /*jobs=*/4, [&](int64_t) {
    const auto loaded = host.Load(*module);
    if (loaded.ok() && (*loaded)->Run(arguments) == expected) ++matches;
  });
  CHECK(expected.ok());
  CHECK(matches == 8);
}

}  // namespace
}  // namespace hlokit
