#ifndef HLOKIT_XLA_PASSES_COMMON_GPU_TARGET_H_
#define HLOKIT_XLA_PASSES_COMMON_GPU_TARGET_H_

#include <cstdint>

namespace hlokit {

// These are the same on every NVIDIA GPU, and the emitted code relies on them.
inline constexpr int kWarpSize = 32;
inline constexpr int kVectorBits = 128;
inline constexpr int kSharedMemoryBanks = 32;
inline constexpr int kBankBytes = 4;
// The most that a kernel may declare statically, and the most pointers that it can be passed.
inline constexpr int64_t kMaxSharedBytes = int64_t{48} * 1024;
inline constexpr int kMaxKernelArguments = 4095;

// The numbers of the hardware that the planner chooses schedules by. The defaults describe a large
// GPU of any supported generation. They come from data sheets, and were not tuned on a GPU.
struct GpuTarget {
  // The generation: 80 is sm_80. Compile() sets it to the one that it emits code for.
  int sm = 80;
  // A kernel with fewer threads, or with fewer large blocks, leaves part of the GPU idle.
  int64_t resident_threads = int64_t{1} << 17;
  int64_t resident_blocks = 512;
  // The unit in which global memory is read.
  int sector_bits = 256;
  int64_t max_shared_bytes = kMaxSharedBytes;
  int max_kernel_arguments = kMaxKernelArguments;

  // For estimates of time. An operation is one instruction of one thread.
  double launch_seconds = 1.5e-6;
  double bytes_per_second = 3e12;
  double operations_per_second = 30e12;
  // What one thread takes for an operation, and for a round trip to memory.
  double operation_seconds = 1.2e-9;
  double load_seconds = 0.3e-6;
};

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_COMMON_GPU_TARGET_H_
