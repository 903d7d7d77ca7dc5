// Access patterns whose traffic is known from the CUDA programming guide.

#include "runtime/host/traffic.h"

#include <string>
#include <vector>

#include "absl/strings/substitute.h"
#include "catch2/catch_test_macros.hpp"
#include "tests/runtime/test_kernel.h"

namespace hlokit {
namespace {

Traffic TrafficOf(const TestKernel& kernel) {
  TrafficLog log;
  REQUIRE(kernel.Run({.traffic = &log}).status() == absl::OkStatus());
  const std::vector<KernelTraffic> kernels = log.Take();
  REQUIRE(kernels.size() == 1);
  CHECK(kernels[0].launches == 1);
  CHECK(log.Take().empty());
  return kernels[0].traffic;
}

// Four warps, in which thread i loads element `i * stride + first`.
Traffic StridedLoads(const std::string& type, int stride, int first) {
  return TrafficOf({.body = absl::Substitute(R"(
      %m = mul i32 %i, $1
      %n = add i32 %m, $2
      AT(%p, $0, %a0, %n)
      load $0, ptr %p)",
                                             type, stride, first),
                    .arguments = {In(std::vector<int>(4096))},
                    .blocks = {2, 1},
                    .threads = 64});
}

// One warp, in which thread i stores element `i * stride` of shared memory.
Traffic StridedSharedStores(const std::string& type, int stride) {
  return TrafficOf({.globals = "@tile = addrspace(3) global [4096 x i32] undef, align 16",
                    .body = absl::Substitute(R"(
      %n = mul i32 %tid, $1
      %p = getelementptr $0, ptr addrspace(3) @tile, i32 %n
      store $0 0, ptr addrspace(3) %p)",
                                             type, stride)});
}

TEST_CASE("sectors are counted for each warp") {
  CHECK(StridedLoads("i32", 1, 0) == Traffic{16, 16, 16});
  CHECK(StridedLoads("i64", 1, 0) == Traffic{32, 32, 32});
  CHECK(StridedLoads("i8", 1, 0) == Traffic{4, 4, 4});
  // Misaligned, strided, scattered, and all at one place.
  CHECK(StridedLoads("i32", 1, 1) == Traffic{20, 16, 17});
  CHECK(StridedLoads("i32", 2, 0) == Traffic{32, 16, 32});
  CHECK(StridedLoads("i32", 32, 0) == Traffic{128, 16, 128});
  CHECK(StridedLoads("i32", 0, 5) == Traffic{4, 4, 1});
}

TEST_CASE("each trip of a loop and each instruction is a request of its own") {
  // Each thread reads its own row of eight, so every request takes 32 sectors.
  const Traffic traffic = TrafficOf({.body = R"(
      %row = mul i32 %tid, 8
      br label %before
    before:
      br label %loop
    loop:
      %k = phi i32 [0, %before], [%next, %loop]
      %n = add i32 %row, %k
      AT(%p, i32, %a0, %n)
      load i32, ptr %p
      %next = add i32 %k, 1
      %again = icmp slt i32 %next, 8
      br i1 %again, label %loop, label %after
    after:
      AT(%q, i32, %a1, %tid)
      store i32 0, ptr %q)",
                                     .arguments = {In(std::vector<int>(256)), Out<int>(32)}});
  CHECK(traffic == Traffic{8 * 32 + 4, 8 * 4 + 4, 32 + 4});
}

TEST_CASE("threads conflict where they want different words of one bank") {
  CHECK(StridedSharedStores("i32", 1) == Traffic{.shared_requests = 1});
  CHECK(StridedSharedStores("i32", 2).bank_conflicts == 1);
  CHECK(StridedSharedStores("i32", 32).bank_conflicts == 31);
  CHECK(StridedSharedStores("i32", 33).bank_conflicts == 0);
  CHECK(StridedSharedStores("i8", 1).bank_conflicts == 0);
  CHECK(StridedSharedStores("i64", 1).bank_conflicts == 0);
  CHECK(StridedSharedStores("i64", 2).bank_conflicts == 2);
}

}  // namespace
}  // namespace hlokit
