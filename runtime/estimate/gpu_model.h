#ifndef HLOKIT_RUNTIME_ESTIMATE_GPU_MODEL_H_
#define HLOKIT_RUNTIME_ESTIMATE_GPU_MODEL_H_

#include <cstdint>
#include <string_view>

namespace hlokit {

// A GPU, as far as an estimate of time needs it. The numbers come from data sheets and published
// microbenchmarks, and were not calibrated on a GPU.
struct GpuModel {
  std::string_view name;
  int sm;
  int multiprocessors;
  double cycles_per_second;
  // What a plain copy reaches in memory, and in the second-level cache.
  double memory_bytes_per_second;
  double cache_bytes_per_second;
  // For one multiprocessor.
  int shared_bytes;
  int float_lanes;
  int tensor_products_per_cycle;
  // From the end of one kernel to the start of the next, in a graph.
  double launch_seconds = 1.5e-6;
  // To wait for the device, read a predicate and go on.
  double read_back_seconds = 10e-6;
};

// The H100's tensor rate is that of `mma.sync`, which is 62% of its peak.
inline constexpr GpuModel kGpuModels[] = {
    {"A100", 80, 108, 1.41e9, 1.75e12, 4.0e12, 164 << 10, 64, 1024},
    {"H100", 90, 132, 1.755e9, 3.0e12, 5.5e12, 228 << 10, 128, 1280},
};

// What one launch takes.
struct LaunchCounts {
  int64_t blocks = 0;
  int threads_per_block = 0;
  int64_t shared_bytes = 0;
  int registers = 0;

  // Instructions of the PTX: those of all threads, and those of the longest.
  double instructions = 0;
  int64_t longest_thread = 0;
  // As in ThreadCounts and Execution, over all warps.
  double slots = 0;
  double float_slots = 0;
  double tensor_products = 0;
  double memory_passes = 0;
  // The cycles of each block's slowest thread: their sum, and the most.
  double cycles_of_blocks = 0;
  int64_t most_cycles = 0;
  // As in Traffic.
  double sectors = 0;
  double bank_conflicts = 0;
  // A block gets each sector once from the second-level cache, and a launch once from memory.
  double cache_bytes = 0;
  double memory_bytes = 0;
};

struct LaunchTime {
  double seconds = 0;
  // The resource that takes longest.
  std::string_view limit;
  // What its bytes from memory or its float arithmetic would take on the whole GPU, without the
  // launch.
  double roofline_seconds = 0;
};

LaunchTime TimeOf(const LaunchCounts& counts, const GpuModel& gpu);

}  // namespace hlokit

#endif  // HLOKIT_RUNTIME_ESTIMATE_GPU_MODEL_H_
