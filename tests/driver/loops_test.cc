// Counted loops, workspaces and estimates, from HLO to a run.

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>

#include "absl/strings/substitute.h"
#include "driver/device.h"
#include "driver/estimate.h"
#include "hlo/analysis/trip_count.h"
#include "hlo/data/compare.h"
#include "hlo/data/random_arguments.h"
#include "tests/support/inputs.h"

namespace hlokit {
namespace {

using absl::Substitute;

Compilation ForHost(const Module& module) {
  CompileOptions options;
  AskForCode(DeviceKind::kHost, options);
  return Compile(module.Clone(), options).value();
}

TimeEstimate EstimateOf(std::string_view text) {
  const auto module = ParseOrFail(text);
  return EstimateTime(ForHost(*module), RandomArguments(*module, 0).value(), kGpuModels[1]).value();
}

TEST_CASE("A trip count is the number of trips that the interpreter makes") {
  const char* type = GENERATE("s8", "u8");
  const char* direction = GENERATE("LT", "LE", "GT", "GE", "NE");
  const auto [first, limit] =
      GENERATE(table<int, int>({{0, 10}, {10, 10}, {20, 3}, {100, 127}, {3, 0}}));
  const auto [op, step] =
      GENERATE(table<const char*, int>({{"add", 1}, {"add", 7}, {"subtract", 1}, {"subtract", 4}}));
  const std::string text = Substitute(R"(
    test { p = ($0[], s32[]) parameter(0) i = get-tuple-element(p), index=0 n = $0[] constant($2) c = compare(i, n), direction=$3 }
    body { p = ($0[], s32[]) parameter(0) i = get-tuple-element(p), index=0 trips = get-tuple-element(p), index=1
           step = $0[] constant($5) one = s32[] constant(1) next = tuple($4(i, step), add(trips, one)) }
    ENTRY main { i = $0[] constant($1) zero = s32[] constant(0) state = tuple(i, zero)
                 ROOT loop = ($0[], s32[]) while(state), condition=test, body=body })",
                                      type, first, limit, direction, op, step);
  INFO(text);
  const auto module = ParseOrFail(text);
  const std::optional<int64_t> trips = TripCountOf(*module->entry()->root());
  if (first == 0 && direction == std::string("LT") && op == std::string("add")) REQUIRE(trips);
  if (!trips) return;
  CHECK(Interpret(*module, {}, {.max_loop_iterations = 1000}).value()[1].GetInteger(0) == *trips);
  CHECK(Device::Open(DeviceKind::kHost)->Load(*module).value()->Run({}).value()[1].GetInteger(0) ==
        *trips);
}

std::string LoopAroundSum(int trips, int elements) {
  return Substitute(R"(
    sum { a = s32[] parameter(0) b = s32[] parameter(1) c = add(a, b) }
    test { p = (s32[], s32[$1], s32[]) parameter(0) i = get-tuple-element(p), index=0 n = s32[] constant($0) c = compare(i, n), direction=LT }
    body { p = (s32[], s32[$1], s32[]) parameter(0) i = get-tuple-element(p), index=0 x = get-tuple-element(p), index=1
           total = get-tuple-element(p), index=2 zero = s32[] constant(0) one = s32[] constant(1)
           s = s32[] reduce(multiply(x, x), zero), dimensions={0}, to_apply=sum
           next = tuple(add(i, one), x, add(total, s)) }
    ENTRY main { x = s32[$1] parameter(0) zero = s32[] constant(0) state = tuple(zero, x, zero)
                 loop = (s32[], s32[$1], s32[]) while(state), condition=test, body=body
                 ROOT total = get-tuple-element(loop), index=2 })",
                    trips, elements);
}

TEST_CASE("A counted loop reads nothing back, and an invariant sum runs once") {
  const TimeEstimate estimate = EstimateOf(LoopAroundSum(1000, 1 << 18));
  CHECK(estimate.read_backs == 0);
  double sectors = 0;
  for (const KernelEstimate& kernel : estimate.kernels)
    sectors += kernel.launches * kernel.counts.sectors;
  CHECK(sectors < 2 << 15);

  const auto module = ParseOrFail(LoopAroundSum(5, 5000));
  const std::vector<Literal> arguments = RandomArguments(*module, 0).value();
  CHECK_FALSE(DescribeMismatch(
      Interpret(*module, arguments).value(),
      Device::Open(DeviceKind::kHost)->Load(*module).value()->Run(arguments).value(),
      Tolerance::Exact()));
}

TEST_CASE("A sample of blocks stands for the whole launch") {
  constexpr double kBytes = 4 << 24;
  const TimeEstimate estimate =
      EstimateOf("ENTRY main { x = f32[16777216] parameter(0) y = negate(x) }");
  const KernelEstimate& kernel = estimate.kernels.at(0);
  CHECK(kernel.counts.memory_bytes == 2 * kBytes);
  CHECK(std::abs(kernel.counts.sectors - 2 * kBytes / 32) < 1);
  CHECK(std::abs(kernel.counts.instructions -
                 static_cast<double>(kernel.counts.longest_thread * kernel.counts.blocks *
                                     kernel.counts.threads_per_block)) < 1);
  CHECK(kernel.counts.registers > 0);
  CHECK(kernel.time.limit == "memory");
  CHECK(estimate.seconds ==
        estimate.gpu.launch_seconds + 2 * kBytes / estimate.gpu.memory_bytes_per_second);
}

TEST_CASE("No thread is left with the work of a whole array") {
  const char* root = GENERATE("scaled", "twice");
  const TimeEstimate estimate =
      EstimateOf(Substitute(R"(
    sum { a = f32[] parameter(0) b = f32[] parameter(1) c = add(a, b) }
    ENTRY main {
      small = f32[8] parameter(0)
      large = f32[300,200] parameter(1)
      zero = f32[] constant(0)
      a = f32[] reduce(multiply(small, small), zero), dimensions={0}, to_apply=sum
      b = f32[] reduce(multiply(large, large), zero), dimensions={0,1}, to_apply=sum
      norm = sqrt(add(a, b))
      few = f32[8] broadcast(norm), dimensions={}
      many = f32[300,200] broadcast(norm), dimensions={}
      $1 scaled = tuple(divide(small, few), divide(large, many))
      columns = f32[200] reduce(large, zero), dimensions={0}, to_apply=sum
      $0 twice = f32[] reduce(multiply(columns, columns), zero), dimensions={0}, to_apply=sum
    })",
                            root[0] == 't' ? "ROOT" : "", root[0] == 's' ? "ROOT" : ""));
  for (const KernelEstimate& kernel : estimate.kernels) CHECK(kernel.counts.longest_thread < 500);
}

TEST_CASE("A workspace keeps arguments and results between runs") {
  const auto module = ParseOrFail(
      "ENTRY main { x = s32[] parameter(0) y = s32[] parameter(1) z = tuple(add(x, y), f32[] "
      "convert(x)) }");
  const auto program = Device::Open(DeviceKind::kHost)->Load(*module).value();
  const auto workspace = program->NewWorkspace().value();
  Literal three(Shape::Array(ElementType::kS32, {}));
  three.SetBits(0, 3);
  CHECK(workspace->SetArgument(0, three).ok());
  CHECK(workspace->Run().status().message().ends_with("has not been set"));
  CHECK_FALSE(workspace->GetResults().ok());
  CHECK_FALSE(workspace->SetArgument(2, three).ok());
  CHECK(workspace->SetArgument(1, three).ok());
  for (int i = 0; i < 4; ++i) {
    REQUIRE(workspace->Run().ok());
    REQUIRE(workspace->SetArgumentToResult(0, 0).ok());
  }
  CHECK(workspace->GetResults().value()[0].GetInteger(0) == 15);
  CHECK_FALSE(workspace->SetArgumentToResult(0, 1).ok());
  CHECK_FALSE(workspace->SetArgumentToResult(0, 2).ok());
}

}  // namespace
}  // namespace hlokit
