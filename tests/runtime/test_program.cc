#include "tests/runtime/test_program.h"

#include <dlfcn.h>

#include <cstddef>
#include <cstdlib>
#include <string>
#include <vector>

#include "catch2/catch_test_macros.hpp"
#include "tests/runtime/assemble.h"

namespace hlokit {
namespace {

constexpr char kKernels[] = R"(
  define ptx_kernel void @count_down(ptr %n, ptr %again) "nvvm.reqntid"="1" {
    %old = load i32, ptr %n
    %new = sub i32 %old, 1
    store i32 %new, ptr %n
    %positive = icmp sgt i32 %old, 0
    %byte = zext i1 %positive to i8
    store i8 %byte, ptr %again
    ret void
  }
  define ptx_kernel void @add(ptr %total, ptr %term) {
    %a = load i32, ptr %total
    %b = load i32, ptr %term
    %sum = add i32 %a, %b
    store i32 %sum, ptr %total
    ret void
  })";

constexpr char kPtx[] = R"(
  .target sm_80
  .entry count_down(.param .u64 n, .param .u64 again)
  .entry add(.param .u64 total, .param .u64 term))";

CUresult RunKernel(const FakeCuda::Launch& launch) {
  if (launch.arguments.empty()) return CUDA_SUCCESS;
  int32_t& first = *reinterpret_cast<int32_t*>(launch.arguments[0]);
  if (launch.kernel == "add") {
    first += *reinterpret_cast<int32_t*>(launch.arguments[1]);
  } else {
    *launch.arguments[1] = static_cast<std::byte>(first-- > 0);
  }
  return CUDA_SUCCESS;
}

}  // namespace

Executable CountingProgram() {
  static const std::string bitcode = Assemble(kKernels);
  const BufferSlice n = {0, 0, 4};
  const BufferSlice branch = {0, 4, 4};
  const BufferSlice seven = {1, 0, 4};
  const BufferSlice again = {2, 0, 1};
  const BufferSlice total = {2, 256, 4};
  const BufferSlice copy = {2, 260, 4};
  const auto add = [&](BufferSlice term) {
    return Step{LaunchStep{1, {{total, Access::kUpdate}, {term, Access::kRead}}, "sum"}};
  };
  const Step count_down = {LaunchStep{0, {{n, Access::kUpdate}, {again, Access::kWrite}}, "test"}};
  const Step zero = {ZeroStep{total}};
  const Shape s32 = Shape::Scalar(ElementType::kS32);
  return {.name = "counting",
          .units = {{.ptx = kPtx, .bitcode = bitcode}},
          .kernels = {{.name = "count_down"}, {.name = "add"}},
          .allocations = {{8}, {4, {std::byte{7}, {}, {}, {}}}, {264}},
          .parameters = {{s32, n}, {s32, branch}},
          .results = {{s32, total}},
          .steps = {zero,
                    {WhileStep{{count_down}, again, {add(seven)}}},
                    {ConditionalStep{branch, {{}, {{CopyStep{total, copy}}, add(copy)}, {zero}}}}}};
}

Literal Int(int32_t value) {
  Literal literal(Shape::Scalar(ElementType::kS32));
  literal.SetInteger(0, value);
  return literal;
}

const char* FakeDriver::path() { return std::getenv("FAKE_CUDA"); }

FakeDriver::FakeDriver() {
  void* library = dlopen(path(), RTLD_NOW);
  REQUIRE(library != nullptr);
  state_ = reinterpret_cast<decltype(&hlokit_fake_cuda)>(dlsym(library, "hlokit_fake_cuda"))();
  *state_ = {.run = RunKernel};
}

FakeDriver::~FakeDriver() {
  CHECK(state_->live_resources == 0);
  CAPTURE(state_->violations);
  CHECK(state_->violations.empty());
  state_->run = nullptr;
}

}  // namespace hlokit
