#include "runtime/estimate/gpu_model.h"

#include <algorithm>
#include <utility>

#include "support/arithmetic.h"

namespace hlokit {
namespace {

// The same on all the models.
constexpr int64_t kLanes = 32;
constexpr int64_t kSchedulers = 4;
constexpr int64_t kMostWarps = 64;
constexpr int64_t kMostBlocks = 32;
constexpr int64_t kRegisters = 65536;
constexpr int64_t kRegisterGranule = 8;
constexpr int64_t kReservedSharedBytes = 1024;

// How many of the blocks one multiprocessor holds at once.
int64_t ResidentBlocks(const LaunchCounts& counts, const GpuModel& gpu) {
  const int64_t warps = CeilDiv(counts.threads_per_block, kLanes);
  const int64_t registers =
      CeilDiv(std::max(counts.registers, 1), kRegisterGranule) * kRegisterGranule;
  return std::max<int64_t>(
      1, std::min({kMostBlocks, kMostWarps / warps, kRegisters / (registers * kLanes * warps),
                   gpu.shared_bytes / (counts.shared_bytes + kReservedSharedBytes)}));
}

}  // namespace

LaunchTime TimeOf(const LaunchCounts& counts, const GpuModel& gpu) {
  const double float_cycles = counts.float_slots * kLanes / gpu.float_lanes;
  const double tensor_cycles = counts.tensor_products / gpu.tensor_products_per_cycle;
  // The busiest multiprocessor has this share of the blocks.
  const double share = static_cast<double>(CeilDiv(counts.blocks, gpu.multiprocessors)) /
                       static_cast<double>(counts.blocks);
  const auto seconds = [&](double cycles) { return share * cycles / gpu.cycles_per_second; };
  const double memory_seconds = counts.memory_bytes / gpu.memory_bytes_per_second;
  const auto [longest, limit] = std::max<std::pair<double, std::string_view>>({
      {memory_seconds, "memory"},
      {counts.cache_bytes / gpu.cache_bytes_per_second, "second-level cache"},
      {seconds(counts.memory_passes), "first-level cache"},
      {seconds(std::max(counts.slots / kSchedulers, float_cycles)), "instructions"},
      {seconds(tensor_cycles), "tensor cores"},
      {seconds(counts.cycles_of_blocks / static_cast<double>(ResidentBlocks(counts, gpu))),
       "occupancy"},
      {static_cast<double>(counts.most_cycles) / gpu.cycles_per_second, "longest thread"},
  });
  const double arithmetic_seconds =
      std::max(float_cycles, tensor_cycles) / gpu.multiprocessors / gpu.cycles_per_second;
  return {gpu.launch_seconds + longest, limit, std::max(memory_seconds, arithmetic_seconds)};
}

}  // namespace hlokit
