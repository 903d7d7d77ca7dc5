#include "runtime/estimate/sampling.h"

#include <algorithm>
#include <numbers>
#include <numeric>
#include <vector>

#include "runtime/host/block_runner.h"
#include "support/status_macros.h"

namespace hlokit {
namespace {

// A sample ends after this many instructions.
constexpr int64_t kEnoughInstructions = 400'000;
constexpr int64_t kSectorBytes = 32;

// Steps of this length visit all blocks, and any few of them spread evenly.
int64_t SpreadingStride(int64_t blocks) {
  auto stride = static_cast<int64_t>(static_cast<double>(blocks) / std::numbers::phi);
  while (std::gcd(stride, blocks) != 1) ++stride;
  return stride;
}

struct Block {
  Traffic traffic;
  Execution execution;
  // By argument: the distinct sectors that are read, then the same for those that are written.
  std::vector<int64_t> sectors;
};

void Add(const Block& block, double weight, LaunchCounts& counts) {
  const auto weighed = [&](int64_t count) { return weight * static_cast<double>(count); };
  const auto& [instructions, of_warps, most, memory_passes] = block.execution;
  counts.instructions += weighed(instructions);
  counts.longest_thread = std::max(counts.longest_thread, most.instructions);
  counts.slots += weighed(of_warps.slots);
  counts.float_slots += weighed(of_warps.float_slots);
  counts.tensor_products += weighed(of_warps.tensor_products);
  counts.memory_passes += weighed(memory_passes);
  counts.cycles_of_blocks += weighed(most.cycles);
  counts.most_cycles = std::max(counts.most_cycles, most.cycles);
  counts.sectors += weighed(block.traffic.sectors);
  counts.bank_conflicts += weighed(block.traffic.bank_conflicts);
  counts.cache_bytes += weighed(block.traffic.distinct_sectors * kSectorBytes);
}

}  // namespace

absl::StatusOr<LaunchCounts> SampleLaunch(const Kernel& kernel, const HostKernel& code,
                                          const LaunchStep& launch,
                                          std::span<void* const> arguments,
                                          std::span<const int64_t> stretches) {
  MemoryChecker checker(kernel, code, launch, arguments, MemoryChecker::Scope::kPlacesOnly);
  const auto run = [&](int64_t number) -> absl::StatusOr<Block> {
    TrafficCounter counter;
    HLOKIT_RETURN_IF_ERROR(
        BlockRunner(kernel, code, arguments, &checker, &counter).Run(number, number + 1));
    Block block = {counter.Finish(), counter.execution(),
                   counter.SectorsByArgument(arguments.size(), /*writes=*/false)};
    std::ranges::copy(counter.SectorsByArgument(arguments.size(), /*writes=*/true),
                      std::back_inserter(block.sectors));
    return block;
  };

  LaunchCounts counts = {.blocks = kernel.block_count(),
                         .threads_per_block = kernel.threads_per_block,
                         .shared_bytes = code.static_shared_bytes + kernel.dynamic_shared_bytes};
  std::vector<double> sectors(2 * arguments.size());
  for (int64_t first = 0; const int64_t length : stretches) {
    const int64_t stride = SpreadingStride(length);
    std::vector<Block> sample;
    for (int64_t at = 0, instructions = 0;
         std::ssize(sample) < length && instructions < kEnoughInstructions;
         at = (at + stride) % length) {
      HLOKIT_ASSIGN_OR_RETURN(sample.emplace_back(), run(first + at));
      instructions += sample.back().execution.instructions;
    }
    for (const Block& block : sample) {
      const double weight = static_cast<double>(length) / static_cast<double>(sample.size());
      Add(block, weight, counts);
      for (size_t i = 0; i < sectors.size(); ++i)
        sectors[i] += weight * static_cast<double>(block.sectors[i]);
    }
    first += length;
  }
  for (size_t i = 0; i < sectors.size(); ++i) {
    counts.memory_bytes +=
        std::min(sectors[i] * kSectorBytes,
                 static_cast<double>(launch.arguments[i % arguments.size()].slice.bytes));
  }
  return counts;
}

}  // namespace hlokit
