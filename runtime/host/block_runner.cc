#include "runtime/host/block_runner.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <string_view>

#include "absl/log/check.h"
#include "absl/strings/str_cat.h"

namespace hlokit {
namespace {

// Device functions are not told their thread, so the calls that they make find it here.
thread_local BlockRunner* current_runner = nullptr;

int64_t RoundUp(int64_t bytes) {
  return (bytes + kAllocationAlignment - 1) / kAllocationAlignment * kAllocationAlignment;
}

// The lane that `lane` reads, as the PTX manual defines shfl.sync. Bits 8 to 12 of `clamp` split
// the warp into segments; a source beyond the segment's bound is replaced by the lane itself.
int SourceLane(SyncPoint kind, int lane, uint32_t operand, uint32_t clamp) {
  const int step = operand % kWarpLanes;
  const int segment_mask = (clamp >> 8) % kWarpLanes;
  const int segment = lane & segment_mask;
  const int bound = segment | (clamp % kWarpLanes & ~segment_mask);
  if (kind == SyncPoint::kShuffleUp) return lane - step >= bound ? lane - step : lane;
  int source = segment | (step & ~segment_mask);
  if (kind == SyncPoint::kShuffleDown) source = lane + step;
  if (kind == SyncPoint::kShuffleXor) source = lane ^ step;
  return source <= bound ? source : lane;
}

std::string_view Describe(Trap trap) {
  switch (trap) {
    case Trap::kExplicit:
      return "executed a trap";
    case Trap::kUnreachable:
      return "reached unreachable code";
    case Trap::kDivision:
      return "integer division by zero, or of the least value by -1";
  }
}

// UBSan would look for the function's type in the bytes before it, which may not be mapped.
[[clang::no_sanitize("function")]] uint32_t Enter(KernelEntry entry, ThreadState& thread,
                                                  uint32_t from) {
  return entry(&thread, from);
}

}  // namespace

BlockRunner::BlockRunner(const Kernel& kernel, const HostKernel& code,
                         std::span<void* const> arguments, MemoryChecker* checker,
                         TrafficCounter* traffic)
    : kernel_(kernel), code_(code), checker_(checker), traffic_(traffic) {
  int64_t shared_bytes = 0;
  for (const ModuleGlobal& array : code.shared_arrays) shared_bytes += RoundUp(array.bytes);
  const int64_t frame_bytes = code.frame_bytes * kernel.threads_per_block;
  if (shared_bytes + frame_bytes > 0) {
    memory_ = AllocateAligned(shared_bytes + frame_bytes);
    CHECK(memory_ != nullptr) << "out of memory";
  }
  std::byte* next = memory_.get();
  for (const ModuleGlobal& array : code.shared_arrays) {
    shared_arrays_.push_back(next);
    next += RoundUp(array.bytes);
  }
  frames_ = std::span(next, frame_bytes);

  prototype_ = {
      .arguments = checker != nullptr ? checker->arguments().data() : arguments.data(),
      .shared_arrays = checker != nullptr ? checker->shared_arrays().data() : shared_arrays_.data(),
      .block_size = static_cast<uint32_t>(kernel.threads_per_block),
      .grid_x = static_cast<uint32_t>(kernel.blocks[0]),
      .grid_y = static_cast<uint32_t>(kernel.blocks[1])};
  if (code.sync_points.empty()) return;
  threads_.assign(kernel.threads_per_block, prototype_);
  for (size_t i = 0; i < threads_.size(); ++i) {
    threads_[i].thread = i;
    threads_[i].frame = frames_.data() + i * code.frame_bytes;
  }
}

absl::Status BlockRunner::Run(int64_t begin, int64_t end) {
  current_runner = this;
  stack_top_ = __builtin_frame_address(0);
  block_ = begin;
  if (setjmp(escape_) == 0) {
    while (block_ < end && RunBlock()) ++block_;
  }
  current_runner = nullptr;
  if (block_ == end) return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrCat(DescribeBlock(kernel_, block_), ", thread ", running_->thread, ": ", fault_));
}

bool BlockRunner::RunBlock() {
  if (checker_ != nullptr) checker_->StartBlock();
  prototype_.block_x = block_ % kernel_.blocks[0];
  prototype_.block_y = block_ / kernel_.blocks[0];
  if (threads_.empty()) {
    running_ = &prototype_;
    const KernelEntry entry = code_.entry;
    for (uint32_t i = 0, count = prototype_.block_size; i < count; ++i) {
      prototype_.thread = i;
      Enter(entry, prototype_, kKernelBoundary);
    }
    return true;
  }

  for (ThreadState& thread : threads_) {
    thread.block_x = prototype_.block_x;
    thread.block_y = prototype_.block_y;
  }
  uint32_t from = kKernelBoundary;
  do {
    uint32_t first_stop = kKernelBoundary;
    for (size_t first = 0; first < threads_.size(); first += kWarpLanes) {
      const size_t lanes = std::min<size_t>(kWarpLanes, threads_.size() - first);
      uint32_t position = from;
      if (!RunWarp(std::span(threads_).subspan(first, lanes), position)) return false;
      if (first == 0) first_stop = position;
      running_ = &threads_[first];
      if (position != first_stop) return Diverged(position, 0, first_stop);
    }
    from = first_stop;
    if (checker_ != nullptr) checker_->PassBarrier();
  } while (from != kKernelBoundary);
  return true;
}

// Advances `position` to the warp's next barrier, or to the kernel's end.
bool BlockRunner::RunWarp(std::span<ThreadState> warp, uint32_t& position) {
  while (true) {
    const uint32_t from = position;
    for (ThreadState& lane : warp) {
      running_ = &lane;
      const uint32_t stop = Enter(code_.entry, lane, from);
      if (&lane == warp.data()) position = stop;
      if (stop != position) return Diverged(stop, warp[0].thread, position);
    }
    if (position == kKernelBoundary) return true;
    const SyncPoint kind = code_.sync_points[position - 1];
    if (kind == SyncPoint::kBarrier) return true;
    if (!Shuffle(warp, kind)) return false;
  }
}

bool BlockRunner::Shuffle(std::span<ThreadState> warp, SyncPoint kind) {
  const int lanes = warp.size();
  std::array<uint32_t, kWarpLanes> values;
  for (int lane = 0; lane < lanes; ++lane) values[lane] = warp[lane].shuffle_value;
  for (int lane = 0; lane < lanes; ++lane) {
    ThreadState& thread = warp[lane];
    const int source = SourceLane(kind, lane, thread.shuffle_lane, thread.shuffle_clamp);
    if (source >= lanes) {
      running_ = &thread;
      fault_ = absl::StrCat("shuffle reads lane ", source, " of a warp of ", lanes, " threads");
      return false;
    }
    thread.shuffle_value = values[source];
  }
  return true;
}

bool BlockRunner::Diverged(uint32_t position, uint32_t other_thread, uint32_t other_position) {
  const auto describe = [&](uint32_t at) -> std::string {
    if (at == kKernelBoundary) return "has returned";
    const bool is_barrier = code_.sync_points[at - 1] == SyncPoint::kBarrier;
    return absl::StrCat("waits at a ", is_barrier ? "barrier" : "shuffle", " (sync point ", at,
                        ")");
  };
  fault_ = absl::StrCat("divergence: it ", describe(position), ", but thread ", other_thread, " ",
                        describe(other_position));
  return false;
}

// A thread's variables are on the stack between here and Run, or in its frame.
bool BlockRunner::IsLocal(const void* pointer) const {
  const auto within = [&](const void* begin, const void* end) {
    const auto address = std::bit_cast<uintptr_t>(pointer);
    return std::bit_cast<uintptr_t>(begin) <= address && address < std::bit_cast<uintptr_t>(end);
  };
  return within(__builtin_frame_address(0), stack_top_) ||
         within(running_->frame, running_->frame + code_.frame_bytes);
}

void BlockRunner::OnTrap(uint32_t trap) {
  current_runner->fault_ = Describe(static_cast<Trap>(trap));
  std::longjmp(current_runner->escape_, 1);
}

void* BlockRunner::OnAccess(void* pointer, int64_t bytes, int64_t alignment, uint32_t kind,
                            uint32_t site) {
  BlockRunner& runner = *current_runner;
  const auto tagged = TaggedPointer::FromBits(std::bit_cast<uint64_t>(pointer));
  if (bytes == 0 || (tagged.space == TaggedPointer::Space::kLocal && runner.IsLocal(pointer))) {
    return pointer;
  }
  const auto access = static_cast<AccessKind>(kind);
  const uint32_t thread = runner.running_->thread;
  if (std::byte* address = runner.checker_->Translate({tagged, bytes, alignment, access}, thread)) {
    if (runner.traffic_ != nullptr) {
      runner.traffic_->Record({site, tagged, bytes, access}, runner.block_, thread);
    }
    return address;
  }
  runner.fault_ = runner.checker_->fault();
  std::longjmp(runner.escape_, 1);
}

}  // namespace hlokit
