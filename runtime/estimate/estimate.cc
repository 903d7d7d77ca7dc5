#include "runtime/estimate/estimate.h"

#include <cstdlib>
#include <cstring>
#include <map>
#include <memory>

#include "runtime/estimate/sampling.h"
#include "runtime/host/jit.h"
#include "runtime/verify_executable.h"
#include "support/check.h"
#include "support/status_macros.h"

namespace hlokit {
namespace {

// The link to the host, as PCIe 4 has it.
constexpr double kHostBytesPerSecond = 25e9;

// How often each thing happens in a list of steps.
struct Tally {
  double seconds = 0;
  double copies = 0;
  double read_backs = 0;
  int64_t open_loops = 0;
  // By place in TimeEstimate::kernels.
  std::map<size_t, double> launches;

  void Add(const Tally& other, double times) {
    seconds += times * other.seconds;
    copies += times * other.copies;
    read_backs += times * other.read_backs;
    open_loops += other.open_loops;
    for (const auto [kernel, count] : other.launches) launches[kernel] += times * count;
  }
};

class Estimator {
 public:
  Estimator(const Executable& executable, std::span<const KernelFacts> facts, const GpuModel& gpu)
      : executable_(executable), facts_(facts), estimate_{.gpu = gpu} {}

  absl::StatusOr<TimeEstimate> Run(std::span<const Literal> arguments) && {
    HLOKIT_RETURN_IF_ERROR(VerifyExecutable(executable_));
    HLOKIT_RETURN_IF_ERROR(FillMemory(arguments));
    ThreadPool pool(0);
    HLOKIT_ASSIGN_OR_RETURN(
        code_, JitCode::Compile(executable_, {.check_memory = true, .counts = true}, pool));
    HLOKIT_ASSIGN_OR_RETURN(const Tally tally, Walk(executable_.steps));
    estimate_.seconds = tally.seconds;
    estimate_.copies = tally.copies;
    estimate_.read_backs = tally.read_backs;
    estimate_.open_loops = tally.open_loops;
    for (const auto [kernel, count] : tally.launches) estimate_.kernels[kernel].launches = count;
    return std::move(estimate_);
  }

 private:
  // Pages that no block touches are never really allocated.
  absl::Status FillMemory(std::span<const Literal> arguments) {
    for (const Allocation& allocation : executable_.allocations) {
      memory_.emplace_back(
          static_cast<std::byte*>(std::calloc(allocation.bytes + kAllocationAlignment, 1)),
          std::free);
      if (memory_.back() == nullptr)
        return Exhausted("out of memory on Host for ", allocation.bytes, " bytes");
      std::ranges::copy(allocation.constant, memory_.back().get());
    }
    HLOKIT_CHECK(arguments.size() == executable_.parameters.size());
    for (size_t i = 0; const auto& [shape, slice] : executable_.parameters)
      WriteInLayout(arguments[i++], shape, std::span(Address(slice), slice.bytes));
    return absl::OkStatus();
  }

  std::byte* Address(const BufferSlice& slice) const {
    return slice.bytes == 0 ? nullptr : memory_[slice.allocation].get() + slice.offset;
  }

  absl::StatusOr<Tally> Walk(std::span<const Step> steps) {
    Tally total;
    for (const Step& step : steps) {
      HLOKIT_ASSIGN_OR_RETURN(
          const Tally own,
          std::visit([this](const auto& action) { return Visit(action); }, step.action));
      total.Add(own, 1);
    }
    return total;
  }

  absl::StatusOr<Tally> Visit(const LaunchStep& launch) {
    const Kernel& kernel = executable_.kernels[launch.kernel];
    if (kernel.block_count() == 0) return Tally();
    const auto [place, is_new] = place_of_.try_emplace(launch.kernel, estimate_.kernels.size());
    if (is_new) HLOKIT_RETURN_IF_ERROR(AddKernel(kernel, launch));
    return Tally{.seconds = estimate_.kernels[place->second].time.seconds,
                 .launches = {{place->second, 1}}};
  }

  absl::Status AddKernel(const Kernel& kernel, const LaunchStep& launch) {
    const KernelFacts& facts = facts_[launch.kernel];
    const HostKernel& code = code_->kernel(launch.kernel);
    std::vector<void*> addresses;
    addresses.reserve(launch.arguments.size());
    for (const auto& argument : launch.arguments) addresses.push_back(Address(argument.slice));
    if (std::ssize(addresses) != code.parameter_count)
      return Invalid("kernel '", kernel.name, "' takes ", code.parameter_count,
                     " arguments, found ", addresses.size());
    absl::StatusOr<LaunchCounts> counts =
        SampleLaunch(kernel, code, launch, addresses,
                     facts.parts.empty() ? std::vector{kernel.block_count()} : facts.parts);
    if (!counts.ok())
      return {counts.status().code(),
              absl::StrCat("kernel '", kernel.name, "': ", counts.status().message())};
    counts->registers = facts.registers;
    estimate_.kernels.push_back({.kernel = kernel.name,
                                 .label = launch.label,
                                 .spilled_bytes = facts.spilled_bytes,
                                 .counts = *counts,
                                 .time = TimeOf(*counts, estimate_.gpu)});
    return absl::OkStatus();
  }

  Tally Moving(int64_t bytes, double bytes_per_second) const {
    if (bytes == 0) return {};
    return {.seconds = estimate_.gpu.launch_seconds + static_cast<double>(bytes) / bytes_per_second,
            .copies = 1};
  }

  absl::StatusOr<Tally> Visit(const CopyStep& copy) const {
    if (copy.from == copy.to || copy.to.bytes == 0) return Tally();
    std::memcpy(Address(copy.to), Address(copy.from), copy.to.bytes);
    const bool crosses = executable_.allocations[copy.from.allocation].on_host ||
                         executable_.allocations[copy.to.allocation].on_host;
    return Moving(copy.to.bytes,
                  crosses ? kHostBytesPerSecond : estimate_.gpu.memory_bytes_per_second / 2);
  }

  absl::StatusOr<Tally> Visit(const ZeroStep& zero) const {
    return Moving(zero.slice.bytes, estimate_.gpu.memory_bytes_per_second);
  }

  Tally ReadBack() const { return {.seconds = estimate_.gpu.read_back_seconds, .read_backs = 1}; }

  absl::StatusOr<Tally> Visit(const WhileStep& loop) {
    HLOKIT_ASSIGN_OR_RETURN(Tally test, Walk(loop.condition));
    HLOKIT_ASSIGN_OR_RETURN(const Tally body, Walk(loop.body));
    Tally total = {.open_loops = loop.trips ? 0 : 1};
    test.Add(ReadBack(), 1);
    total.Add(test, loop.trips ? 0 : 2);
    total.Add(body, static_cast<double>(loop.trips.value_or(1)));
    return total;
  }

  absl::StatusOr<Tally> Visit(const ConditionalStep& conditional) {
    Tally slowest;
    for (const std::vector<Step>& branch : conditional.branches) {
      HLOKIT_ASSIGN_OR_RETURN(Tally own, Walk(branch));
      if (own.seconds > slowest.seconds) slowest = std::move(own);
    }
    slowest.Add(ReadBack(), 1);
    return slowest;
  }

  const Executable& executable_;
  const std::span<const KernelFacts> facts_;
  // By allocation.
  std::vector<std::unique_ptr<std::byte, decltype(&std::free)>> memory_;
  std::unique_ptr<JitCode> code_;
  std::map<int, size_t> place_of_;
  TimeEstimate estimate_;
};

}  // namespace

absl::StatusOr<TimeEstimate> EstimateTime(const Executable& executable,
                                          std::span<const KernelFacts> facts,
                                          std::span<const Literal> arguments, const GpuModel& gpu) {
  return Estimator(executable, facts, gpu).Run(arguments);
}

}  // namespace hlokit
