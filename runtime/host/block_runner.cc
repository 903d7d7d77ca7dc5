#include "runtime/host/block_runner.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstring>
#include <optional>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "runtime/host/warp_matrices.h"
#include "support/arithmetic.h"
#include "support/check.h"

namespace hlokit {
namespace {

// Device functions are not told their thread, so the calls that they make find it here.
thread_local BlockRunner* current_runner = nullptr;

int64_t RoundUp(int64_t bytes) {
  return (bytes + kAllocationAlignment - 1) / kAllocationAlignment * kAllocationAlignment;
}

std::array<uint32_t, 3> Narrowed(const std::array<int64_t, 3>& sizes) {
  return {static_cast<uint32_t>(sizes[0]), static_cast<uint32_t>(sizes[1]),
          static_cast<uint32_t>(sizes[2])};
}

// Moves `place` on by one among `sizes`, x first.
void Advance(std::array<uint32_t, 3>& place, const std::array<uint32_t, 3>& sizes) {
  for (int axis = 0; axis < 3 && ++place[axis] == sizes[axis]; ++axis) place[axis] = 0;
}

Lanes FirstLanes(size_t count) { return static_cast<Lanes>((uint64_t{1} << count) - 1); }

std::string_view Describe(Trap trap) {
  switch (trap) {
    case Trap::kExplicit:
      return "executed a trap";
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
  const int64_t shared_bytes = RoundUp(code.static_shared_bytes + kernel.dynamic_shared_bytes);
  const int64_t frame_bytes = code.frame_bytes * kernel.threads_per_block;
  if (shared_bytes + frame_bytes > 0) {
    memory_ = AllocateAligned(shared_bytes + frame_bytes);
    HLOKIT_CHECK(memory_ != nullptr, "out of memory");
  }
  prototype_ = {.arguments = checker != nullptr ? checker->arguments().data() : arguments.data(),
                .shared_window = checker != nullptr ? TaggedPointer::kSharedWindow
                                                    : std::bit_cast<uint64_t>(memory_.get()),
                .ntid = Narrowed(kernel.block()),
                .nctaid = Narrowed(kernel.grid())};
  if (code.sync_points.empty()) return;
  threads_.reserve(kernel.threads_per_block);
  for (ThreadState next = prototype_; std::cmp_less(next.thread, kernel.threads_per_block);
       ++next.thread, Advance(next.tid, next.ntid)) {
    next.frame = memory_.get() + shared_bytes + next.thread * code.frame_bytes;
    threads_.push_back(next);
  }
  live_.resize(CeilDiv(kernel.threads_per_block, kWarpLanes));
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
  copies_.clear();
  const auto [columns, rows] = kernel_.blocks;
  prototype_.ctaid = Narrowed({block_ % columns, block_ / columns % rows, block_ / columns / rows});
  if (threads_.empty()) {
    running_ = &prototype_;
    const KernelEntry entry = code_.entry;
    for (uint32_t i = 0, count = kernel_.threads_per_block; i < count; ++i) {
      prototype_.thread = i;
      Enter(entry, prototype_, kKernelBoundary);
      if (traffic_ != nullptr) traffic_->EndThread(i, std::exchange(prototype_.counts, {}));
      Advance(prototype_.tid, prototype_.ntid);
    }
    return true;
  }

  for (ThreadState& thread : threads_) {
    thread.ctaid = prototype_.ctaid;
    thread.position = kKernelBoundary;
  }
  const auto warp = [this](size_t number) {
    const std::span<ThreadState> rest = std::span(threads_).subspan(number * kWarpLanes);
    return rest.first(std::min<size_t>(kWarpLanes, rest.size()));
  };
  for (size_t i = 0; i < live_.size(); ++i) live_[i] = FirstLanes(warp(i).size());
  for (bool has_ended = false; !has_ended;) {
    for (size_t i = 0; i < live_.size(); ++i) {
      if (!RunWarp(warp(i), live_[i])) return false;
    }
    if (!MeetAtBarrier(has_ended)) return false;
    if (checker_ != nullptr) checker_->PassBarrier();
  }
  if (traffic_ == nullptr) return true;
  for (ThreadState& thread : threads_)
    traffic_->EndThread(thread.thread, std::exchange(thread.counts, {}));

  return true;
}

// Runs each live lane until it returns or reaches a barrier.
bool BlockRunner::RunWarp(std::span<ThreadState> warp, Lanes& live) {
  // The lanes at a shuffle or a ballot.
  Lanes waiting = 0;
  for (Lanes ready = live;;) {
    for (; ready != 0; ready &= ready - 1) {
      const int lane = std::countr_zero(ready);
      ThreadState& thread = warp[lane];
      running_ = &thread;
      thread.position = Enter(code_.entry, thread, thread.position);
      if (thread.position == kKernelBoundary) {
        live &= ~(Lanes{1} << lane);
      } else if (code_.sync_points[thread.position - 1] != SyncPoint::kBarrier) {
        waiting |= Lanes{1} << lane;
      }
    }
    if (waiting == 0) return true;
    if (!Exchange(warp, live, waiting, ready)) return false;
    waiting &= ~ready;
  }
}

// Does the first shuffle or ballot that all its members have reached, and releases those.
bool BlockRunner::Exchange(std::span<ThreadState> warp, Lanes live, Lanes waiting,
                           Lanes& released) {
  const Lanes expected = kernel_.may_exit_early ? live : FirstLanes(warp.size());
  std::pair<const ThreadState*, const ThreadState*> stuck;
  for (; waiting != 0; waiting &= waiting - 1) {
    const int lane = std::countr_zero(waiting);
    const ThreadState& thread = warp[lane];
    const Lanes members = (thread.members & expected) | Lanes{1} << lane;
    Lanes late = members;
    while (late != 0 && warp[std::countr_zero(late)].position == thread.position) late &= late - 1;
    if (late != 0) {
      if (stuck.first == nullptr) stuck = {&thread, &warp[std::countr_zero(late)]};
      continue;
    }
    released = members;
    if (const SyncPoint kind = code_.sync_points[thread.position - 1];
        kind >= SyncPoint::kLoadMatrix) {
      if (members == FirstLanes(kWarpLanes)) {
        ExchangeFragments(warp.first<kWarpLanes>(), kind);
        return true;
      }
      fault_ = "an mma or ldmatrix needs all 32 threads of its warp";
      return false;
    }

    const std::optional<AbsentSource> absent =
        ExchangeInWarp(warp, members, code_.sync_points[thread.position - 1]);
    if (!absent || kernel_.may_exit_early) return true;
    running_ = &warp[absent->reader];
    fault_ = absl::StrCat("shuffle reads lane ", absent->source, " of a warp of ",
                          std::popcount(members), " threads");
    return false;
  }
  return Diverged(*stuck.first, *stuck.second);
}

// All threads that count must wait at one barrier, or else all have returned.
bool BlockRunner::MeetAtBarrier(bool& has_ended) {
  const ThreadState* first = nullptr;
  for (const ThreadState& thread : threads_) {
    if (kernel_.may_exit_early && thread.position == kKernelBoundary) continue;
    if (first == nullptr) first = &thread;
    if (thread.position != first->position) return Diverged(thread, *first);
  }
  has_ended = first == nullptr || first->position == kKernelBoundary;
  return true;
}

bool BlockRunner::Diverged(const ThreadState& thread, const ThreadState& other) {
  const auto describe = [&](uint32_t at) -> std::string {
    if (at == kKernelBoundary) return "has returned";
    const bool is_barrier = code_.sync_points[at - 1] == SyncPoint::kBarrier;
    return absl::StrCat("waits at a ", is_barrier ? "barrier" : "shuffle", " (sync point ", at,
                        ")");
  };
  running_ = &thread;
  fault_ = absl::StrCat("divergence: it ", describe(thread.position), ", but thread ", other.thread,
                        " ", describe(other.position));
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

void* BlockRunner::Locate(uint64_t address, int64_t bytes, AccessKind kind,
                          std::optional<uint32_t> site) {
  const auto tagged = TaggedPointer::FromBits(address);
  if (auto* pointer = std::bit_cast<void*>(address);
      checker_ == nullptr || (tagged.space == TaggedPointer::Space::kLocal && IsLocal(pointer))) {
    return pointer;
  }
  if (std::byte* memory = checker_->Translate({tagged, bytes, kind}, running_->thread)) {
    if (traffic_ != nullptr && site)
      traffic_->Record({*site, tagged, bytes, kind}, block_, running_->thread);
    return memory;
  }
  fault_ = checker_->fault();
  std::longjmp(escape_, 1);
}

void* BlockRunner::OnAccess(uint64_t address, int64_t bytes, uint32_t kind, uint32_t site) {
  return current_runner->Locate(address, bytes, static_cast<AccessKind>(kind), site);
}

BlockRunner::AsyncCopies& BlockRunner::OwnCopies() {
  copies_.resize(kernel_.threads_per_block);
  return copies_[running_->thread];
}

void BlockRunner::OnCopyAsync(uint64_t to, uint64_t from, uint32_t bytes, uint32_t bytes_read,
                              uint32_t site) {
  BlockRunner& runner = *current_runner;
  AsyncCopies& own = runner.OwnCopies();
  AsyncCopy& copy = own.pending.emplace_back(to, bytes, own.groups);
  const uint32_t piece = bytes_read == bytes ? bytes : 1;
  for (uint32_t i = 0; i < std::min(bytes, bytes_read); i += piece)
    std::memcpy(&copy.data[i], runner.Locate(from + i, piece, AccessKind::kLoad, site), piece);
  // All ones are a NaN of every float type.
  std::memset(runner.Locate(to, bytes, AccessKind::kStore, site + 1), UINT8_MAX, bytes);
}

void BlockRunner::OnCommitCopies() { ++current_runner->OwnCopies().groups; }

void BlockRunner::OnAwaitCopies(uint32_t groups) {
  AsyncCopies& own = current_runner->OwnCopies();
  for (; !own.pending.empty() && own.pending.front().group < own.groups - groups;
       own.pending.pop_front()) {
    const AsyncCopy& copy = own.pending.front();
    std::memcpy(current_runner->Locate(copy.to, copy.bytes, AccessKind::kStore, std::nullopt),
                copy.data.data(), copy.bytes);
  }
}

}  // namespace hlokit
