// The CUDA platform against the stand-in driver, whose FakeDriver checks for leaks and violations.

#include <dlfcn.h>

#include <array>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_replace.h"
#include "catch2/catch_test_macros.hpp"
#include "catch2/generators/catch_generators.hpp"
#include "runtime/cuda/cuda_platform.h"
#include "support/status_macros.h"
#include "tests/runtime/check_failure.h"
#include "tests/runtime/test_program.h"

namespace hlokit {
namespace {

using enum absl::StatusCode;

absl::StatusOr<int64_t> OpenLoadAndRun(const Executable& executable) {
  HLOKIT_ASSIGN_OR_RETURN(const auto platform, OpenCudaPlatform({FakeDriver::path()}));
  HLOKIT_ASSIGN_OR_RETURN(const auto program, platform->Load(executable));
  HLOKIT_ASSIGN_OR_RETURN(const std::vector<Literal> results, program->Run({{Int(2), Int(1)}}));
  return results[0].GetInteger(0);
}

// The second run records graphs, and the third is timed.
absl::StatusOr<int64_t> RunThreeTimes(const Executable& executable) {
  HLOKIT_ASSIGN_OR_RETURN(const auto platform, OpenCudaPlatform({FakeDriver::path()}));
  HLOKIT_ASSIGN_OR_RETURN(const auto program, platform->Load(executable));
  for (int i = 0; i < 2; ++i) HLOKIT_RETURN_IF_ERROR(program->Run({{Int(2), Int(1)}}).status());
  HLOKIT_ASSIGN_OR_RETURN(const auto workspace, program->NewWorkspace());
  HLOKIT_RETURN_IF_ERROR(workspace->SetArguments({{Int(2), Int(1)}}));
  HLOKIT_RETURN_IF_ERROR(workspace->Run().status());
  HLOKIT_ASSIGN_OR_RETURN(const std::vector<Literal> results, workspace->GetResults());
  return results[0].GetInteger(0);
}

// CountingProgram, with two steps in a row that can become a graph.
Executable WithStraightRun() {
  Executable executable = CountingProgram();
  executable.steps.insert(executable.steps.begin(), executable.steps.front());
  return executable;
}

TEST_CASE("without a driver or device, the error says what to do instead") {
  const FakeDriver driver;
  const auto check = [](const CudaOptions& options, const char* cause) {
    const absl::Status status = OpenCudaPlatform(options).status();
    CheckFailure(status, kUnavailable, cause);
    CheckFailure(status, kUnavailable, "--platform=Host");
  };
  check({.driver_library = "./no-such-libcuda.so"}, "no CUDA driver (./no-such-libcuda.so");
  check({.driver_library = "libm.so.6"}, "lacks cuCtxPopCurrent_v2");
  check({.driver_library = FakeDriver::path(), .device = 1}, "no CUDA device 1");
  driver->devices = 0;
  check({FakeDriver::path()}, "cuInit failed with CUDA_ERROR_NO_DEVICE");
}

TEST_CASE("the device decides the architecture") {
  const FakeDriver driver;
  driver->sm = 120;
  CHECK(OpenCudaPlatform({FakeDriver::path()}).value()->arch().sm == 120);
  driver->sm = 75;
  CheckFailure(OpenLoadAndRun(CountingProgram()).status(), kUnavailable, "use --arch=sm_75");
}

TEST_CASE("the cubin comes first, and the PTX serves where it does not fit") {
  const FakeDriver driver;
  Executable executable = CountingProgram();
  executable.units[0].cubin = ReadDataFile("COUNTING_CUBIN");
  // That is for sm_80. A cubin's kernels do nothing here, so the result tells which was loaded.
  driver->accepts_cubins = true;
  driver->sm = 86;
  CHECK(OpenLoadAndRun(executable).value() == 0);
  driver->sm = 90;
  CHECK(OpenLoadAndRun(executable).value() == 28);

  executable.units[0].ptx = "junk";
  CheckFailure(OpenLoadAndRun(executable).status(), kInternal,
               "expected a declaration, found 'junk' for the PTX; for the cubin, "
               "cuModuleLoadDataEx failed with "
               "CUDA_ERROR_NO_BINARY_FOR_GPU");
  executable.units[0].ptx.clear();
  CheckFailure(OpenLoadAndRun(executable).status(), kUnavailable, "NO_BINARY_FOR_GPU");
}

TEST_CASE("a launch passes on its grid, and a run allocates once") {
  const FakeDriver driver;
  Executable executable = CountingProgram();
  executable.kernels[1] = {.name = "add",
                           .blocks = {70000, 3},
                           .threads_per_block = 96,
                           .grid_z = 5,
                           .block_y = 3,
                           .block_z = 2,
                           .dynamic_shared_bytes = 100'000};
  Kernel launched;
  driver->run = [&](const Kernel& kernel) {
    launched = kernel;
    return CUDA_SUCCESS;
  };
  REQUIRE(OpenLoadAndRun(executable).ok());
  CHECK(launched.grid() == std::array<int64_t, 3>{70000, 3, 5});
  CHECK(launched.block() == std::array<int64_t, 3>{16, 3, 2});
  CHECK(launched.dynamic_shared_bytes == 100'000);
  CHECK(driver->allocations == 2);  // The constants and the workspace.
}

TEST_CASE("later runs replay graphs in the same memory, and nothing goes through pageable memory") {
  const FakeDriver driver;
  CHECK(RunThreeTimes(WithStraightRun()).value() == 28);
  CHECK(driver->graph_launches == 4);
  CHECK(driver->allocations == 2);
  CHECK(driver->pageable_copies == 0);
}

TEST_CASE("errors name the kernel") {
  const FakeDriver driver;
  Executable executable = CountingProgram();
  driver->run = [](const Kernel&) { return CUDA_ERROR_ILLEGAL_ADDRESS; };
  CheckFailure(OpenLoadAndRun(executable).status(), kInternal,
               "CUDA_ERROR_ILLEGAL_ADDRESS (illegal address), at or before kernel 'count_down' for "
               "'test'");
  driver->run = [](const Kernel&) { return static_cast<CUresult>(998); };
  CheckFailure(OpenLoadAndRun(executable).status(), kInternal, "failed with error 998");
  executable.kernels[1].name = "other";
  CheckFailure(OpenLoadAndRun(executable).status(), kInternal, "(no such symbol) for 'other'");
}

TEST_CASE("whichever call fails, the error names it and nothing leaks") {
  const CUresult failure = GENERATE(CUDA_ERROR_UNKNOWN, CUDA_ERROR_OUT_OF_MEMORY);
  Executable executable = WithStraightRun();
  executable.units.push_back(executable.units[0]);
  std::set<std::string> reported;
  for (int64_t call = 0;; ++call) {
    const FakeDriver driver;
    driver->failing_call = call;
    driver->failure = failure;
    const absl::StatusOr<int64_t> result = RunThreeTimes(executable);
    const std::string function =
        absl::StrReplaceAll(driver->failed_function, {{"_v2", ""}, {"WithFlags", ""}});
    CAPTURE(call, function);
    // A failure while cleaning up takes nothing from the result.
    if (result.ok()) {
      CHECK(*result == 28);
      if (function.empty()) break;
      continue;
    }
    reported.insert(function);
    const bool opening = function == "cuInit" || function.starts_with("cuDevice");
    const absl::StatusCode otherwise = opening ? kUnavailable : kInternal;
    CheckFailure(result.status(), failure == CUDA_ERROR_UNKNOWN ? otherwise : kResourceExhausted,
                 function + " failed with CUDA_ERROR_");
  }
  // All that a run without transfers calls, but for those that release or describe errors.
  CHECK(reported.size() == 26);
}

TEST_CASE("the stand-in notices broken rules") {
  const FakeDriver driver;
  REQUIRE(OpenCudaPlatform({FakeDriver::path()}).ok());
  const auto allocate = reinterpret_cast<decltype(&cuMemAlloc)>(
      dlsym(dlopen(FakeDriver::path(), RTLD_NOW), "cuMemAlloc_v2"));
  CUdeviceptr memory = 0;
  CHECK(allocate(&memory, 1) != CUDA_SUCCESS);
  REQUIRE(driver->violations.size() == 1);
  CHECK(driver->violations[0].ends_with("without a current context"));
  driver->violations.clear();
}

}  // namespace
}  // namespace hlokit
