// What kernels ask of memory: whole sectors, no bank twice, and wide accesses.

#include "runtime/host/traffic.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>

#include "absl/strings/substitute.h"
#include "hlo/data/random_arguments.h"
#include "runtime/host/host_platform.h"
#include "tests/emitters/kernel_check.h"
#include "tests/support/inputs.h"
#include "tests/support/value_of.h"

namespace hlokit {
namespace {

using absl::Substitute;

// Of a fusion that is one kernel, whose results are checked too.
Traffic TrafficOf(const std::string& text) {
  const Compilation compilation = CheckKernels(text, {.assemble = false});
  TrafficLog log;
  const auto platform = MakeHostPlatform({.threads = 1, .traffic = &log});
  const auto loaded = ValueOf(platform->Load(compilation.executable));
  ValueOf(loaded->Run(ValueOf(RandomArguments(*ParseOrFail(text), 1))));
  const std::vector<KernelTraffic> kernels = log.Take();
  REQUIRE(kernels.size() == 1);
  return kernels[0].traffic;
}

std::string Transpose(std::string_view from, std::string_view to, std::string_view order) {
  return Substitute("body { x = $0 parameter(0)  ROOT t = $1 transpose(x), dimensions={$2} }", from,
                    to, order);
}

TEST_CASE("Tiles of any width, depth and lanes have no bank conflicts") {
  const std::string type = GENERATE("s8", "bf16", "f32", "f64");
  const auto [rows, columns, depth] = GENERATE(table<int, int, int>({{68, 72, 1},
                                                                     {28, 36, 1},
                                                                     {34, 38, 1},
                                                                     {33, 35, 1},
                                                                     {33, 35, 2},
                                                                     {33, 35, 3},
                                                                     {9, 8, 4},
                                                                     {9, 40, 7}}));
  CAPTURE(type, rows, columns, depth);
  const Traffic traffic =
      TrafficOf(Transpose(Substitute("$0[$1,$2,$3]", type, columns, rows, depth),
                          Substitute("$0[$2,$1,$3]", type, columns, rows, depth), "1,0,2"));
  CHECK((traffic.shared_requests > 0 || (depth > 1 && type != "s8")));
  CHECK(traffic.bank_conflicts == 0);
}

TEST_CASE("A transpose whose lines are whole sectors touches each once") {
  const auto [from, to, order] = GENERATE(table<std::string, std::string, std::string>({
      {"f32[40,72]", "f32[72,40]", "1,0"},
      {"s8[96,128]", "s8[128,96]", "1,0"},
      {"s4[64,128]{1,0:E(4)}", "s4[128,64]{1,0:E(4)}", "1,0"},
      // Short dimensions fill a tile together, on either side.
      {"s16[2,64,8,6]", "s16[2,6,8,64]", "0,3,2,1"},
      {"f32[3,8,64]", "f32[64,8,3]", "2,1,0"},
      {"bf16[16,40,2]", "bf16[40,16,2]", "1,0,2"},
  }));
  CAPTURE(from);
  const Traffic traffic = TrafficOf(Transpose(from, to, order));
  CHECK(traffic.sectors == traffic.distinct_sectors);
}

TEST_CASE("A row reduction and its side output touch each sector once") {
  const std::string type = GENERATE("s8", "s16", "s32");
  const int length = GENERATE(4, 8, 16, 64, 1024);
  CAPTURE(type, length);
  const Traffic traffic = TrafficOf(Substitute(R"(
    add { a = s32[] parameter(0)  b = s32[] parameter(1)  ROOT r = s32[] add(a, b) }
    body {
      x = $0[64,$1] parameter(0)
      wide = s32[64,$1] convert(x)
      zero = s32[] constant(0)
      sums = s32[64] reduce(wide, zero), dimensions={1}, to_apply=add
      ROOT both = (s32[64], s32[64,$1]) tuple(sums, wide)
    })",
                                               type, length));
  // Each of the 64 sums may take a request of its own.
  CHECK(traffic.sectors <= traffic.ideal_sectors + 64);
  CHECK(traffic.bank_conflicts == 0);
}

}  // namespace
}  // namespace hlokit
