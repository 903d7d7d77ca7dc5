// Planted faults, each next to the nearest correct kernel.

#include <cstdint>
#include <optional>
#include <random>
#include <string>
#include <variant>
#include <vector>

#include "absl/strings/substitute.h"
#include "catch2/catch_test_macros.hpp"
#include "catch2/generators/catch_generators.hpp"
#include "runtime/host/race_detector.h"
#include "tests/runtime/check_failure.h"
#include "tests/runtime/test_kernel.h"

namespace hlokit {
namespace {

constexpr HostOptions kChecked = {.check_memory = true};

// `kernel.body` has a $0, for which `right` must pass and `wrong` must be reported as `message`.
void CheckPlanted(TestKernel kernel, const std::string& right, const std::string& wrong,
                  const std::string& message) {
  const std::string body = kernel.body;
  kernel.body = absl::Substitute(body, right);
  CHECK(kernel.Run(kChecked).status() == absl::OkStatus());
  kernel.body = absl::Substitute(body, wrong);
  CheckFailure(kernel.Run(kChecked).status(), absl::StatusCode::kFailedPrecondition, message);
}

TEST_CASE("an access is held to the argument that its pointer derives from") {
  const TestKernel kernel = {.globals = R"(
    define void @read(ptr %base, i32 %n) noinline {
      AT(%p, i32, %base, %n)
      load i32, ptr %p
      ret void
    })",
                             .body = R"(
      %odd = trunc i32 %i to i1
      %base = select i1 %odd, ptr %a0, ptr %a1
      %n = add i32 %i, $0
      call void @read(ptr %base, i32 %n))",
                             .arguments = {In(std::vector<int>(64)), In(std::vector<int>(64))},
                             .blocks = {2, 1}};
  // Both land in the other argument, which lies right next to the intended one.
  CheckPlanted(kernel, "0", "1",
               "kernel 'k' for 'label': block 1, thread 31: load of 4 bytes at offset 256 of "
               "argument 0 is out of bounds");
  CheckPlanted(kernel, "0", "-1", "offset -4 of argument 1 is out of bounds");
  CheckPlanted({.body = "load i32, ptr $0", .arguments = {In<int>({1})}}, "%a0", "null",
               "derives from nothing");
  CheckPlanted({.body = "call void @llvm.memcpy.p0.p0.i32(ptr %a1, ptr %a0, i32 $0, i1 false)",
                .arguments = {In<int>({1}), Out<int>(1)},
                .threads = 1},
               "4", "5", "load of 5 bytes at offset 0 of argument 0 is out of bounds");
}

TEST_CASE("shared arrays and constants have bounds and alignment too") {
  const std::string globals = R"(
    @tile = addrspace(3) global [32 x i32] undef, align 4
    @table = constant [32 x i32] zeroinitializer)";
  const std::string index = "%n = add i32 %tid, $0\n";
  CheckPlanted({.globals = globals,
                .body = index + "%p = getelementptr i32, ptr addrspace(3) @tile, i32 %n\n"
                                "store i32 0, ptr addrspace(3) %p"},
               "0", "1", "offset 128 of shared array 'tile' is out of bounds");
  CheckPlanted({.globals = globals, .body = index + "AT(%p, i32, @table, %n)\nload i32, ptr %p"},
               "0", "1", "offset 128 of constant 'table' is out of bounds");
  CheckPlanted(
      {.globals = globals, .body = "store i64 0, ptr addrspace(3) @tile, align $0", .threads = 1},
      "4", "8", "shared array 'tile' is misaligned");
}

TEST_CASE("alignment counts from the allocation, not from the slice") {
  TestKernel kernel = {.body = "load <4 x i32>, ptr %a0, align $0",
                       .arguments = {In(std::vector<int>(4))}};
  kernel.arguments[0].offset = 8;
  CheckPlanted(kernel, "8", "16", "offset 0 of argument 0 is misaligned");
}

TEST_CASE("only an atomic word may cover the padding after a slice") {
  const TestKernel kernel = {.body = R"(
      AT(%byte, i8, %a0, 5)
      %address = ptrtoint ptr %byte to i64
      %rounded = and i64 %address, -4
      %word = inttoptr i64 %rounded to ptr
      AT(%next, i32, %word, 1)
      $0)",
                             .arguments = {InOut<uint8_t>(6)}};
  const std::string update = "atomicrmw or ptr %word, i32 256 monotonic";
  CheckPlanted(kernel, update, "load i32, ptr %word", "offset 4 of argument 0 is out of bounds");
  CheckPlanted(kernel, update, "atomicrmw or ptr %next, i32 0 monotonic", "offset 8");
}

TEST_CASE("arguments keep to their Access") {
  const TestKernel kernel = {.body = R"(
      AT(%in, i32, %a0, %i)
      AT(%out, i32, %a1, %i)
      $0)",
                             .arguments = {In(std::vector<int>(32)), Out<int>(32)}};
  const std::string write = "store i32 1, ptr %out\n";
  CheckPlanted(kernel, write, "store i32 1, ptr %in", "argument 0 writes what is read-only");
  CheckPlanted(kernel, write, write + "load i32, ptr %out", "reads or updates what is write-only");
  CheckPlanted(kernel, write, write + write, "leaves byte 0 written twice");
  CheckPlanted(kernel, write, "store i32 1, ptr %a1", "thread 1: store of 4 bytes at offset 0");
  CheckPlanted(kernel, write, "store i16 1, ptr %out", "offset 2 of argument 1 is left unwritten");
}

TEST_CASE("a missing barrier is found whichever thread runs first") {
  const auto [neighbour, message] = GENERATE(table<std::string, std::string>({
      {"add i32 %tid, 1", "reads uninitialized memory"},
      {"lshr i32 %tid, 1", "races with the store by thread 0 of block 0"},
  }));
  const TestKernel kernel = {.globals = "@tile = addrspace(3) global [64 x i32] undef",
                             .body = R"(
      %tile = addrspacecast ptr addrspace(3) @tile to ptr
      %other = )" + neighbour + R"(
      %n = and i32 %other, 63
      AT(%mine, i32, %tile, %tid)
      AT(%theirs, i32, %tile, %n)
      store i32 1, ptr %mine
      $0)",
                             .blocks = {2, 1},
                             .threads = 64};
  const std::string read = "load i32, ptr %theirs\n";
  const std::string shuffle = "call i32 @llvm.nvvm.shfl.sync.up.i32(i32 -1, i32 0, i32 1, i32 0)\n";
  CheckPlanted(kernel, "BARRIER\n" + read, read, message);
  CheckPlanted(kernel, "BARRIER\n" + read, shuffle + read, "races with the store");
  const std::string rewrite = "store i32 2, ptr %mine";
  CheckPlanted(kernel, "BARRIER\n" + read + "BARRIER\n" + rewrite, "BARRIER\n" + read + rewrite,
               "races with the");
}

TEST_CASE("shared memory does not carry over from the previous block") {
  CheckPlanted({.globals = "@cell = addrspace(3) global i32 undef",
                .body = R"(
      %writes = icmp ult i32 %block, $0
      br i1 %writes, label %write, label %read
    write:
      store i32 1, ptr addrspace(3) @cell
      br label %read
    read:
      load i32, ptr addrspace(3) @cell)",
                .blocks = {2, 1},
                .threads = 1},
               "2", "1",
               "block 1, thread 0: load of 4 bytes at offset 0 of shared array 'cell' reads");
}

TEST_CASE("a barrier orders global memory within a block, and not between blocks") {
  const TestKernel kernel = {.body = R"(
      AT(%mine, i32, %a0, %i)
      store i32 1, ptr %mine
      BARRIER
      %n = xor i32 %i, $0
      AT(%theirs, i32, %a0, %n)
      load i32, ptr %theirs)",
                             .arguments = {InOut<int>(64)},
                             .blocks = {2, 1}};
  CheckPlanted(kernel, "1", "32", "argument 0 races with the load by thread 0 of block 0");
}

TEST_CASE("atomics race only with plain accesses") {
  CheckPlanted({.body = "$0\natomicrmw add ptr %a0, i32 1 monotonic", .arguments = {InOut<int>(1)}},
               "load atomic i32, ptr %a0 monotonic, align 4", "load i32, ptr %a0",
               "races with the atomic update by thread 0");
}

TEST_CASE("arguments that share memory race with each other") {
  const auto run = [](int shift) {
    const TestKernel kernel = {.body = absl::Substitute(R"(
      %n = xor i32 %i, $0
      AT(%in, i32, %a0, %n)
      %x = load i32, ptr %in
      AT(%out, i32, %a1, %i)
      store i32 %x, ptr %out)",
                                                        shift),
                               .arguments = {In(std::vector<int>(32)), Out<int>(32)}};
    Executable executable = kernel.Build();
    auto& arguments = std::get<LaunchStep>(executable.steps[0].action).arguments;
    arguments[1].slice = arguments[0].slice;
    return kernel.Run(executable, kChecked).status();
  };
  CHECK(run(0) == absl::OkStatus());
  CheckFailure(run(1), absl::StatusCode::kFailedPrecondition, "races with the store by thread 0");
}

TEST_CASE("the race detector agrees with comparing all pairs of accesses") {
  using enum AccessKind;
  struct Event {
    AccessKind kind;
    int64_t begin;
    int64_t end;
    Moment when;
  };
  const auto race = [](const Event& a, const Event& b) {
    const bool concurrent = a.when.block_start != b.when.block_start ||
                            (a.when.epoch == b.when.epoch && a.when.thread != b.when.thread);
    const auto both = [&](AccessKind x, AccessKind y) {
      return (a.kind == x || a.kind == y) && (b.kind == x || b.kind == y);
    };
    return concurrent && a.begin < b.end && b.begin < a.end && !both(kLoad, kAtomicLoad) &&
           !both(kAtomicLoad, kAtomicUpdate);
  };
  std::mt19937 random(1);
  int disagreements = 0;
  for (int trial = 0; trial < 20000; ++trial) {
    RaceDetector detector(4110);
    std::vector<Event> history;
    Moment now = {.block_start = 1, .epoch = 1};
    for (bool raced = false; !raced;) {
      if (random() % 3 == 0) ++now.epoch;
      if (random() % 10 == 0) now.block_start = ++now.epoch;
      now.thread = random() % 3;
      const int64_t bytes = int64_t{1} << (random() % 4);
      // Around the boundary between two pages, and at times across it.
      const int64_t alignment = trial % 2 == 0 ? bytes : 1;
      const int64_t begin = 4080 + random() % 23 / alignment * alignment;
      const Event event = {random() % 2 == 0 ? kLoad : static_cast<AccessKind>(random() % 4), begin,
                           begin + bytes, now};
      for (const Event& earlier : history) raced |= race(earlier, event);
      disagreements += detector.Record(event.kind, begin, bytes, now).has_value() != raced ? 1 : 0;
      history.push_back(event);
    }
  }
  CHECK(disagreements == 0);
}

}  // namespace
}  // namespace hlokit
