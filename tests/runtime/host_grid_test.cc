// Grids, barriers, shuffles, shared memory and atomics.

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <numeric>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "catch2/catch_test_macros.hpp"
#include "catch2/generators/catch_generators.hpp"
#include "hlo/ir/float_format.h"
#include "runtime/host/launch.h"
#include "tests/runtime/check_failure.h"
#include "tests/runtime/test_kernel.h"

namespace hlokit {
namespace {

using enum absl::StatusCode;

std::vector<int> Iota(int count) {
  std::vector<int> values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

TEST_CASE("every thread of a grid with rows runs once and knows its place") {
  const int columns = GENERATE(1, 3, 1000);
  const TestKernel kernel = {.body = R"(
      %row = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.y()
      %rows = call i32 @llvm.nvvm.read.ptx.sreg.nctaid.y()
      %columns = call i32 @llvm.nvvm.read.ptx.sreg.nctaid.x()
      %lane = call i32 @llvm.nvvm.read.ptx.sreg.laneid()
      %width = mul i32 %columns, %block_size
      %row_start = mul i32 %row, %width
      %n = add i32 %row_start, %i
      %scaled = mul i32 %lane, %rows
      %value = add i32 %scaled, %n
      AT(%p, i32, %a0, %n)
      store i32 %value, ptr %p)",
                             .arguments = {Out<int>(columns * 3 * 70)},
                             .blocks = {columns, 3},
                             .threads = 70};
  std::vector<int> expected = Iota(columns * 3 * 70);
  for (int& n : expected) n += n % 70 % 32 * 3;
  CHECK(ValuesOf<int>(kernel.RunBothWays()[0]) == expected);
}

TEST_CASE("a slow grid is shared among the pool's threads, and a small one stays with the caller") {
  const HostKernel code = {.entry = [](ThreadState* thread, uint32_t) {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    static_cast<std::thread::id*>(thread->arguments[0])[thread->block_x] =
        std::this_thread::get_id();
    return kKernelBoundary;
  }};
  ThreadPool pool(3);
  const auto workers = [&](int64_t blocks) {
    std::vector<std::thread::id> ids(blocks);
    REQUIRE(RunGrid({.blocks = {blocks, 1}}, code, std::vector<void*>{ids.data()}, pool).ok());
    return std::set(ids.begin(), ids.end());
  };
  CHECK((workers(2) == std::set{std::this_thread::get_id()}));
  CHECK(workers(200).size() > 1);
}

TEST_CASE("values, variables and shared memory survive barriers in a loop") {
  // Five times, each thread takes its neighbour's value and adds it to a private sum. %x and %y
  // swap in each round, which goes wrong if phis are spilled carelessly.
  const int blocks = GENERATE(2, 1024);
  const TestKernel kernel = {.globals = "@tile = internal addrspace(3) global [97 x i32] undef",
                             .body = R"(
      %sum = alloca i32
      store i32 0, ptr %sum
      %tile = addrspacecast ptr addrspace(3) getelementptr (i32, ptr addrspace(3) @tile, i32 1) to ptr
      %next = add i32 %tid, 1
      %neighbour = urem i32 %next, %block_size
      br label %loop
    loop:
      %round = phi i32 [0, %entry], [%round1, %loop]
      %value = phi i32 [%i, %entry], [%taken, %loop]
      %x = phi i32 [1, %entry], [%y, %loop]
      %y = phi i32 [100, %entry], [%x, %loop]
      AT(%mine, i32, %tile, %tid)
      store i32 %value, ptr %mine
      BARRIER
      AT(%theirs, i32, %tile, %neighbour)
      %taken = load i32, ptr %theirs
      BARRIER
      %old = load i32, ptr %sum
      %term = mul i32 %taken, %x
      %new = add i32 %old, %term
      store i32 %new, ptr %sum
      %round1 = add i32 %round, 1
      %again = icmp ult i32 %round1, 5
      br i1 %again, label %loop, label %done
    done:
      AT(%p, i32, %a0, %i)
      store i32 %new, ptr %p)",
                             .arguments = {Out<int>(blocks * 96)},
                             .blocks = {blocks, 1},
                             .threads = 96};
  std::vector<int> expected(blocks * 96);
  for (int i = 0; i < blocks * 96; ++i) {
    for (int round = 1; round <= 5; ++round) {
      expected[i] += (i / 96 * 96 + (i + round) % 96) * (round % 2 == 1 ? 1 : 100);
    }
  }
  CHECK(ValuesOf<int>(kernel.RunBothWays()[0]) == expected);
}

TEST_CASE("shuffles follow CUDA's __shfl functions at every width") {
  const std::string mode = GENERATE("up", "down", "bfly", "idx");
  const int width = GENERATE(32, 8);
  const int step = GENERATE(0, 3, 5);
  const int clamp = (32 - width) << 8 | (mode == "up" ? 0 : 31);
  const TestKernel kernel = {.body = absl::Substitute(R"(
      %got = call i32 @llvm.nvvm.shfl.sync.$0.i32(i32 -1, i32 %i, i32 $1, i32 $2)
      AT(%p, i32, %a0, %i)
      store i32 %got, ptr %p)",
                                                      mode, step, clamp),
                             .arguments = {Out<int>(64)},
                             .threads = 64};
  std::vector<int> expected = Iota(64);
  for (int& i : expected) {
    if (mode == "up" && i % width >= step) i -= step;
    if (mode == "down" && i % width + step < width) i += step;
    if (mode == "bfly") i ^= step;
    if (mode == "idx") i += step - i % width;
  }
  CHECK(ValuesOf<int>(kernel.RunBothWays()[0]) == expected);
}

TEST_CASE("one warp may shuffle in a loop while the others have returned") {
  const TestKernel kernel = {.body = R"(
      %start = uitofp i32 %tid to float
      %first = icmp ult i32 %tid, 32
      br i1 %first, label %loop, label %done
    loop:
      %step = phi i32 [16, %entry], [%half, %loop]
      %sum = phi float [%start, %entry], [%more, %loop]
      %got = call float @llvm.nvvm.shfl.sync.bfly.f32(i32 -1, float %sum, i32 %step, i32 31)
      %more = fadd float %sum, %got
      %half = lshr i32 %step, 1
      %again = icmp ne i32 %half, 0
      br i1 %again, label %loop, label %write
    write:
      AT(%p, float, %a0, %tid)
      store float %more, ptr %p
      br label %done
    done:)",
                             .arguments = {Out<float>(32)},
                             .threads = 128};
  CHECK(ValuesOf<float>(kernel.RunBothWays()[0]) == std::vector<float>(32, 496));
}

TEST_CASE("atomics lose no update across blocks") {
  const int blocks = GENERATE(2, 2000);
  const TestKernel kernel = {
      .body = R"(
      atomicrmw add ptr %a0, i32 1 syncscope("device") monotonic
      atomicrmw fadd ptr %a1, float 1.0 syncscope("device") monotonic
      atomicrmw fadd ptr %a2, double 1.0 monotonic
      atomicrmw fadd ptr %a3, half 1.0 syncscope("device") monotonic
      atomicrmw fadd ptr %a4, bfloat 1.0 syncscope("device") monotonic
      atomicrmw max ptr %a5, i32 %i monotonic
      %first = load atomic i32, ptr %a6 syncscope("device") monotonic, align 4
      br label %retry
    retry:
      %old = phi i32 [%first, %entry], [%seen, %retry]
      %new = add i32 %old, 2
      %pair = cmpxchg ptr %a6, i32 %old, i32 %new syncscope("device") monotonic monotonic
      %seen = extractvalue {i32, i1} %pair, 0
      %ok = extractvalue {i32, i1} %pair, 1
      br i1 %ok, label %done, label %retry
    done:)",
      .arguments = {InOut<int>(1), InOut<float>(1), InOut<double>(1), InOut<uint16_t>(1),
                    InOut<uint16_t>(1), InOut<int>(1), InOut<int>(1)},
      .blocks = {blocks, 1},
      .threads = 64};
  const std::vector<Literal> results = kernel.RunBothWays();
  const int n = blocks * 64;
  CHECK(ValuesOf<int>(results[0])[0] == n);
  CHECK(ValuesOf<float>(results[1])[0] == n);
  CHECK(ValuesOf<double>(results[2])[0] == n);
  // Adding 1 stops having an effect at 2^(mantissa bits + 1).
  CHECK(DecodeFloat(ElementType::kF16, ValuesOf<uint16_t>(results[3])[0]) == std::min(n, 2048));
  CHECK(DecodeFloat(ElementType::kBF16, ValuesOf<uint16_t>(results[4])[0]) == std::min(n, 256));
  CHECK(ValuesOf<int>(results[5])[0] == n - 1);
  CHECK(ValuesOf<int>(results[6])[0] == 2 * n);
}

TEST_CASE("device functions read vectors and tables through global pointers") {
  const TestKernel kernel = {.globals = R"(
    @table = private addrspace(1) constant [2 x i32] [i32 10, i32 20]
    define internal ptx_device i32 @read(ptr addrspace(1) %base, i32 %n, ptr %extra) noinline
        memory(read) "target-cpu"="sm_80" {
      %p = getelementptr <4 x i32>, ptr addrspace(1) %base, i32 %n
      %vector = load <4 x i32>, ptr addrspace(1) %p, align 16, !invariant.load !{}
      %last = extractelement <4 x i32> %vector, i32 3
      %odd = load i32, ptr %extra
      %q = getelementptr i32, ptr addrspace(1) @table, i32 %odd
      %entry = load i32, ptr addrspace(1) %q
      %sum = add i32 %last, %entry
      ret i32 %sum
    })",
                             .body = R"(
      %local = alloca i32
      %odd = and i32 %i, 1
      store i32 %odd, ptr %local
      %global = addrspacecast ptr %a0 to ptr addrspace(1)
      %value = call ptx_device i32 @read(ptr addrspace(1) %global, i32 %i, ptr %local)
      AT(%p, i32, %a1, %i)
      store i32 %value, ptr %p)",
                             .arguments = {In(Iota(12)), Out<int>(3)},
                             .threads = 3};
  CHECK(ValuesOf<int>(kernel.RunBothWays()[1]) == std::vector{13, 27, 21});
}

TEST_CASE("a kernel may have 4000 parameters") {
  TestKernel kernel = {.body = "%sum0 = add i32 0, 0\n", .arguments = {Out<int>(1)}, .threads = 1};
  for (int i = 1; i < 4000; ++i) {
    kernel.arguments.push_back(In<int>({i}));
    absl::SubstituteAndAppend(
        &kernel.body, "%x$0 = load i32, ptr %a$0\n%sum$0 = add i32 %sum$1, %x$0\n", i, i - 1);
  }
  absl::StrAppend(&kernel.body, "store i32 %sum3999, ptr %a0");
  CHECK(ValuesOf<int>(kernel.RunBothWays()[0])[0] == 3999 * 4000 / 2);
}

TEST_CASE("faults that would hang a GPU or kill the process are errors even when unchecked") {
  const auto [statement, message] = GENERATE(table<std::string, std::string>({
      {"BARRIER", "thread 5: divergence: it waits at a barrier (sync point 1), but thread 0 has"},
      {"call i32 @llvm.nvvm.shfl.sync.down.i32(i32 -1, i32 0, i32 1, i32 31)",
       "thread 5: divergence: it waits at a shuffle"},
      {"call void @llvm.trap()", "thread 5: executed a trap"},
      {"%zero = sub i32 %tid, 5\nudiv i32 1, %zero", "thread 5: integer division by zero"},
      {"%least = shl i32 %tid, 31\nsrem i32 %least, -1", "thread 5: integer division"},
  }));
  const TestKernel kernel = {.body = absl::Substitute(R"(
      %chosen = icmp eq i32 %i, 160005
      br i1 %chosen, label %fault, label %done
    fault:
      $0
      br label %done
    done:)",
                                                      statement),
                             .blocks = {6000, 1}};
  CheckFailure(kernel.Run({.threads = 4}).status(), kFailedPrecondition,
               "kernel 'k' for 'label': block 5000, " + message);
}

TEST_CASE("warps must meet at the same barrier, and shuffles must find their lane") {
  const TestKernel split = {.body = R"(
      %first = icmp ult i32 %tid, 32
      br i1 %first, label %left, label %right
    left:
      BARRIER
      ret void
    right:
      BARRIER)",
                            .threads = 64};
  CheckFailure(split.Run({}).status(), kFailedPrecondition, "thread 32: divergence");
  const TestKernel short_warp = {
      .body = "call i32 @llvm.nvvm.shfl.sync.down.i32(i32 -1, i32 0, i32 1, i32 31)",
      .threads = 40};
  CheckFailure(short_warp.Run({}).status(), kFailedPrecondition, "reads lane 8 of a warp of 8");
}

TEST_CASE("what Host does not model is refused by name") {
  const auto [globals, body, message] = GENERATE(table<std::string, std::string, std::string>({
      {"", "call i32 @llvm.nvvm.read.ptx.sreg.clock()", "llvm.nvvm.read.ptx.sreg.clock"},
      {"", "call float @llvm.nvvm.fma.rp.f(float 1.0, float 1.0, float 1.0)", "fma.rp.f"},
      {"", R"(call i32 asm "brev.b32 $0, $1;", "=r,r"(i32 1))", "brev.b32"},
      {"", "call i32 @llvm.nvvm.shfl.sync.up.i32(i32 3, i32 0, i32 1, i32 0)", "whole warp"},
      {"declare void @elsewhere()", "call void @elsewhere()", "'elsewhere' is called"},
      {"define void @f() {\nBARRIER\nret void\n}", "call void @f()", "barrier.cta.sync"},
      {"@s = addrspace(3) global i32 undef\n"
       "define void @f() {\nstore i32 0, ptr addrspace(3) @s\nret void\n}",
       "call void @f()", "shared array 's'"},
      {"",
       "%x = uitofp i32 %i to float\n%y = call float @llvm.sin.f32(float %x)\n"
       "store float %y, ptr %a0",
       "sinf"},
  }));
  const TestKernel kernel = {.globals = globals, .body = body, .arguments = {Out<float>(1)}};
  CheckFailure(kernel.Run({}).status(), kUnimplemented, message);
}

}  // namespace
}  // namespace hlokit
