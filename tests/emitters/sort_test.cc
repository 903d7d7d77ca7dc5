#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>

#include "absl/strings/substitute.h"
#include "tests/emitters/kernel_check.h"

namespace hlokit {
namespace {

using absl::Substitute;
using Catch::Generators::from_range;

// The keys repeat a lot, so the order of the positions shows whether the sort is stable.
std::string Argsort(std::string_view type, int64_t rows, int64_t length, std::string_view layout) {
  return Substitute(R"(
    greater {
      a = $0[] parameter(0)  b = $0[] parameter(1)  i = u16[] parameter(2)  j = u16[] parameter(3)
      ROOT r = pred[] compare(a, b), direction=GT
    }
    body {
      keys = $0[$1,$2]$3 parameter(0)
      positions = u16[$1,$2] iota(), iota_dimension=1
      ROOT both = ($0[$1,$2]$3, u16[$1,$2]) sort(keys, positions), dimensions={1}, is_stable=true, to_apply=greater
    }
    ENTRY main {
      keys = $0[$1,$2]$3 parameter(0)
      ROOT both = ($0[$1,$2]$3, u16[$1,$2]) fusion(keys), kind=kCustom, calls=body
    })",
                    type, rows, length, layout);
}

TEST_CASE("A row that fits a tile is sorted in one launch") {
  const int64_t length = GENERATE(from_range(kBoundarySizes));
  const int64_t rows = GENERATE(1, 7);
  CHECK(LaunchCount(
            CheckKernels(Argsort("s32", rows, length, length % 2 == 0 ? "{1,0}" : "{0,1}"))) <= 1);
}

TEST_CASE("A longer row is merged through global memory") {
  const auto [type, layout, length, launches] = GENERATE(table<std::string, std::string, int, int>({
      {"f32", "{1,0}", 2049, 3},
      {"s8", "{0,1}", 8192, 6},
      {"s4", "{1,0:E(4)}", 4099, 6},
  }));
  CHECK(LaunchCount(CheckKernels(Argsort(type, 2, length, layout))) == launches);
}

}  // namespace
}  // namespace hlokit
