#ifndef HLOKIT_RUNTIME_HOST_ABI_KERNEL_ABI_H_
#define HLOKIT_RUNTIME_HOST_ABI_KERNEL_ABI_H_

// What code that was compiled for Host and the runtime that calls it agree on.

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hlokit {

inline constexpr int kWarpLanes = 32;

// What one thread has executed, if its kernel was compiled to count that.
struct ThreadCounts {
  // Of the PTX.
  int64_t instructions = 0;
  // The machine instructions that those become, roughly, and how many of them compute on floats.
  int64_t slots = 0;
  int64_t float_slots = 0;
  // The multiply-adds of the warp's `mma`s. One of tf32 counts twice.
  int64_t tensor_products = 0;
  // How long the thread would take on an idle GPU.
  int64_t cycles = 0;
};

// One GPU thread.
struct ThreadState {
  void* const* arguments;
  // The generic address of the shared memory at address 0.
  uint64_t shared_window;
  // Holds the values that live across a sync point.
  std::byte* frame;
  // Counts through the block, x first.
  uint32_t thread;
  // PTX's special registers of these names.
  std::array<uint32_t, 3> tid;
  std::array<uint32_t, 3> ntid;
  std::array<uint32_t, 3> ctaid;
  std::array<uint32_t, 3> nctaid;
  // The operands of the shuffle or ballot that the thread waits at. Its result replaces `value`,
  // and the lanes that took part replace `members`.
  uint32_t value;
  uint32_t members;
  uint32_t source_lane;
  uint32_t clamp;
  // After a shuffle: whether its source was in range.
  uint32_t in_range;
  // The sync point that it waits at.
  uint32_t position;

  // The registers of the `mma` or the row of the `ldmatrix` that it waits at. The results replace
  // the first of them.
  std::array<uint32_t, 10> fragments;

  ThreadCounts counts;
};

// A place where a thread waits for others: for its block at a barrier, and else for its warp.
enum class SyncPoint : uint8_t {
  kBarrier,
  kBallot,
  kShuffleUp,
  kShuffleDown,
  kShuffleXor,
  kShuffleIndex,
  kLoadMatrix,
  kLoadMatrixTransposed,
  kMultiplyF16,
  kMultiplyBF16,
  kMultiplyTf32,

};

// Runs a thread from sync point number `from` to the next one, and returns that one's number.
// Numbers start at 1: kKernelBoundary stands for the kernel's start and for its end.
using KernelEntry = uint32_t (*)(ThreadState* thread, uint32_t from);
inline constexpr uint32_t kKernelBoundary = 0;

// A shared array or a table of constants.
struct ModuleGlobal {
  std::string name;
  int64_t bytes = 0;
  int64_t alignment = 1;
  // Shared arrays only: whether the launch gives it its size instead.
  bool is_dynamic = false;
  // Tables only, once linked.
  std::byte* data = nullptr;
};

struct HostKernel {
  KernelEntry entry = nullptr;
  int parameter_count = 0;
  // What the kernel demands of its blocks.
  std::optional<std::array<int64_t, 3>> required_block;
  std::optional<int64_t> max_threads;
  // A multiple of kFrameAlignment.
  int64_t frame_bytes = 0;
  std::vector<SyncPoint> sync_points;
  std::vector<ModuleGlobal> shared_arrays;
  // Where dynamic shared memory starts.
  int64_t static_shared_bytes = 0;
  // Listed only when memory is checked.
  std::vector<ModuleGlobal> tables;
};

inline constexpr int64_t kFrameAlignment = 16;

// A kernel calls `void(Trap)` by this name instead of doing what would kill the process.
inline constexpr std::string_view kTrapSymbol = "hlokit.trap";
enum class Trap : uint8_t { kExplicit, kDivision };

// When memory is checked, a kernel calls `void*(address, bytes, AccessKind, site)` by this name
// before each access, and uses the pointer that comes back. No two instructions of a unit have the
// same site.
inline constexpr std::string_view kAccessSymbol = "hlokit.access";
enum class AccessKind : uint8_t { kLoad, kStore, kAtomicLoad, kAtomicUpdate };

// `cp.async` calls `void(to, from, bytes, bytes_read, site)` by the first name, with generic
// addresses and a run of two sites. The second is `void()`, and ends a group of such copies. The
// third is `void(groups)`, and completes all but that many of the latest groups.
inline constexpr std::string_view kCopyAsyncSymbol = "hlokit.copy_async";
inline constexpr std::string_view kCommitCopiesSymbol = "hlokit.commit_copies";
inline constexpr std::string_view kAwaitCopiesSymbol = "hlokit.await_copies";

// The addresses that a checked kernel computes with are not real: their high bits say which array
// they derive from, and that survives arithmetic, selects and calls. PTX may keep an address of
// shared memory in 32 bits, so there the index lies lower.
//
//   | space: 2 | index: 18 | offset + 2^43: 44 |
//   | kShared  | zeros: 30 | index: 11 | offset + 2^20: 21 |
struct TaggedPointer {
  // A real address has zeros on top. Those of a thread's own variables are the only ones in use.
  enum class Space : uint8_t { kLocal, kArgument, kShared, kTable };

  static constexpr int kSpaceShift = 62;
  static constexpr uint64_t kSharedWindow = static_cast<uint64_t>(Space::kShared) << kSpaceShift;
  static constexpr size_t kMaxSharedArrays = 1 << 11;

  static constexpr int OffsetBits(Space space) { return space == Space::kShared ? 21 : 44; }
  static constexpr int64_t Bias(Space space) { return int64_t{1} << (OffsetBits(space) - 1); }

  static TaggedPointer FromBits(uint64_t bits) {
    const auto space = static_cast<Space>(bits >> kSpaceShift);
    return {
        .space = space,
        .index = bits % (uint64_t{1} << kSpaceShift) >> OffsetBits(space),
        .offset = static_cast<int64_t>(bits % (uint64_t{1} << OffsetBits(space))) - Bias(space)};
  }

  uint64_t bits() const {
    return (static_cast<uint64_t>(space) << kSpaceShift | index << OffsetBits(space)) +
           Bias(space) + offset;
  }

  Space space;
  size_t index;
  int64_t offset;
};

}  // namespace hlokit

#endif  // HLOKIT_RUNTIME_HOST_ABI_KERNEL_ABI_H_
