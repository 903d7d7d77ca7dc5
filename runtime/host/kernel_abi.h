#ifndef HLOKIT_RUNTIME_HOST_KERNEL_ABI_H_
#define HLOKIT_RUNTIME_HOST_KERNEL_ABI_H_

// What code that was compiled for Host and the runtime that calls it agree on.

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace hlokit {

inline constexpr int kWarpLanes = 32;

// One GPU thread.
struct ThreadState {
  void* const* arguments;
  void* const* shared_arrays;
  // Holds the values that live across a barrier or shuffle.
  std::byte* frame;
  uint32_t thread;
  uint32_t block_size;
  uint32_t block_x;
  uint32_t block_y;
  uint32_t grid_x;
  uint32_t grid_y;
  // The operands a, b and c of the shuffle that the thread waits at. Its result replaces `value`.
  uint32_t shuffle_value;
  uint32_t shuffle_lane;
  uint32_t shuffle_clamp;
};

// A place where a thread waits for others.
enum class SyncPoint : uint8_t { kBarrier, kShuffleUp, kShuffleDown, kShuffleXor, kShuffleIndex };

// Runs a thread from sync point number `from` to the next one, and returns that one's number.
// Numbers start at 1: kKernelBoundary stands for the kernel's start and for its end.
using KernelEntry = uint32_t (*)(ThreadState* thread, uint32_t from);
inline constexpr uint32_t kKernelBoundary = 0;

// A shared array or a table of constants.
struct ModuleGlobal {
  std::string name;
  int64_t bytes = 0;
  int64_t alignment = 1;
  // Tables only, once linked.
  std::byte* data = nullptr;
};

struct HostKernel {
  KernelEntry entry = nullptr;
  int parameter_count = 0;
  // A multiple of kFrameAlignment.
  int64_t frame_bytes = 0;
  std::vector<SyncPoint> sync_points;
  std::vector<ModuleGlobal> shared_arrays;
  // Listed only when memory is checked.
  std::vector<ModuleGlobal> tables;
};

inline constexpr int64_t kFrameAlignment = 16;

// A kernel calls `void(Trap)` by this name instead of doing what would kill the process.
inline constexpr std::string_view kTrapSymbol = "hlokit.trap";
enum class Trap : uint8_t { kExplicit, kUnreachable, kDivision };

// When memory is checked, a kernel calls `void*(pointer, bytes, alignment, AccessKind, site)` by
// this name before each access, and uses the address that comes back. No two instructions of a unit
// have the same site.
inline constexpr std::string_view kAccessSymbol = "hlokit.access";
enum class AccessKind : uint8_t { kLoad, kStore, kAtomicLoad, kAtomicUpdate };

// The pointers that a checked kernel computes with are not addresses: their high bits say which
// array they derive from, and that survives arithmetic, selects, calls and casts to integers.
//
//   | space: 2 | index: 18 | offset + 2^43: 44 |
struct TaggedPointer {
  // A real address has zeros on top. Those of a thread's own variables are the only ones in use.
  enum class Space : uint8_t { kLocal, kArgument, kShared, kTable };

  static constexpr int kOffsetBits = 44;
  static constexpr int kIndexBits = 18;
  static constexpr int64_t kBias = int64_t{1} << (kOffsetBits - 1);

  static TaggedPointer FromBits(uint64_t bits) {
    return {.space = static_cast<Space>(bits >> (kOffsetBits + kIndexBits)),
            .index = (bits >> kOffsetBits) % (uint64_t{1} << kIndexBits),
            .offset = static_cast<int64_t>(bits % (uint64_t{1} << kOffsetBits)) - kBias};
  }

  uint64_t bits() const {
    return (((static_cast<uint64_t>(space) << kIndexBits) | index) << kOffsetBits) + kBias + offset;
  }

  Space space;
  size_t index;
  int64_t offset;
};

}  // namespace hlokit

#endif  // HLOKIT_RUNTIME_HOST_KERNEL_ABI_H_
