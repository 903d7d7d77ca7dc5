// Copies to and from pinned memory, against a stand-in driver that runs them as late or as early as
// the events allow.

#include <memory>
#include <vector>

#include "catch2/catch_test_macros.hpp"
#include "catch2/generators/catch_generators.hpp"
#include "runtime/cuda/cuda_platform.h"
#include "runtime/host/host_platform.h"
#include "support/status_macros.h"
#include "tests/runtime/test_program.h"

namespace hlokit {
namespace {

// (n, unused) -> (3n, on the device; n, on the host), by way of every kind of hazard.
Executable OffloadingProgram() {
  const BufferSlice n = {0, 0, 4};
  const BufferSlice total = {2, 256, 4};
  const BufferSlice back = {2, 260, 4};
  const BufferSlice parked = {3, 0, 4};
  const BufferSlice kept = {3, 256, 4};
  const auto add = [&](BufferSlice term) {
    return Step{LaunchStep{1, {{total, Access::kUpdate}, {term, Access::kRead}}, "sum"}};
  };
  Executable executable = CountingProgram();
  executable.allocations.push_back({.bytes = 260, .on_host = true});
  executable.results.push_back({executable.results[0].shape, kept});
  executable.steps = {{ZeroStep{total}},
                      add(n),
                      {CopyStep{total, parked}},  // After the kernel that writes it,
                      {ZeroStep{total}},          // and before this.
                      {CopyStep{parked, back}},
                      add(back),
                      add(parked),  // A kernel reads host memory.
                      add(n),
                      {CopyStep{back, kept}}};
  return executable;
}

absl::Status CheckRuns(const Platform& platform, int runs) {
  HLOKIT_ASSIGN_OR_RETURN(const auto program, platform.Load(OffloadingProgram()));
  for (int n = 5; n < 5 + runs; ++n) {
    HLOKIT_ASSIGN_OR_RETURN(const std::vector<Literal> results, program->Run({{Int(n), Int(0)}}));
    CHECK(results[0].GetInteger(0) == 3 * n);
    CHECK(results[1].GetInteger(0) == n);
  }
  return absl::OkStatus();
}

TEST_CASE("transfers run beside the kernels, in order, from a block that is pinned once") {
  const FakeDriver driver;
  driver->rushes_transfers = GENERATE(false, true);
  CHECK(CheckRuns(*OpenCudaPlatform({FakeDriver::path()}).value(), 3).ok());
  CHECK(driver->transfers == 9);
  CHECK(driver->transfers_beside_kernels == 9);
  // The other two are those that the constants and the arguments go through.
  CHECK(driver->pinned_allocations == 3);
}

TEST_CASE("whichever call fails during transfers, nothing leaks or is freed in use") {
  int failures = 0;
  for (int64_t call = 0;; ++call) {
    const FakeDriver driver;
    driver->failing_call = call;
    const auto platform = OpenCudaPlatform({FakeDriver::path()});
    if (!platform.ok() || !CheckRuns(**platform, 1).ok()) ++failures;
    if (driver->failed_function.empty()) break;
  }
  CHECK(failures > 30);
}

TEST_CASE("Host meters the device and the host apart") {
  HighWater measured;
  CHECK(CheckRuns(*MakeHostPlatform({.check_memory = true, .high_water = &measured}), 1).ok());
  // The first total is gone before `back` is written; the second is a result.
  CHECK(measured.device_bytes == 4);
  CHECK(measured.host_bytes == 4);
}

}  // namespace
}  // namespace hlokit
