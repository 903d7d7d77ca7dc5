#include "runtime/host/memory_checker.h"

#include <algorithm>
#include <bit>
#include <optional>
#include <string_view>
#include <tuple>

#include "absl/strings/str_cat.h"

namespace hlokit {
namespace {

using Space = TaggedPointer::Space;

constexpr int64_t kWordBytes = 4;

int64_t RoundUpToWord(int64_t bytes) { return (bytes + kWordBytes - 1) / kWordBytes * kWordBytes; }

void* Tag(Space space, size_t index, int64_t offset) {
  return std::bit_cast<void*>(TaggedPointer{space, index, offset}.bits());
}

std::string_view NameOf(AccessKind kind) {
  switch (kind) {
    case AccessKind::kLoad:
      return "load";
    case AccessKind::kStore:
      return "store";
    case AccessKind::kAtomicLoad:
      return "atomic load";
    case AccessKind::kAtomicUpdate:
      return "atomic update";
  }
}

}  // namespace

std::string DescribeBlock(const Kernel& kernel, int64_t block) {
  const auto [columns, rows] = kernel.blocks;
  if (kernel.block_count() == columns) return absl::StrCat("block ", block);
  const std::string z = kernel.grid_z > 1 ? absl::StrCat(", ", block / columns / rows) : "";
  return absl::StrCat("block (", block % columns, ", ", block / columns % rows, z, ")");
}

MemoryChecker::MemoryChecker(const Kernel& kernel, const HostKernel& code, const LaunchStep& launch,
                             std::span<void* const> addresses, Scope scope)
    : kernel_(kernel), code_(code), scope_(scope) {
  for (const auto& [slice, access] : launch.arguments) {
    const size_t index = arguments_.size();
    argument_pointers_.push_back(Tag(Space::kArgument, index, slice.offset));
    arguments_.push_back(
        {.data = static_cast<std::byte*>(addresses[index]),
         .bytes = slice.bytes,
         .start = slice.offset,
         .alignment = kAllocationAlignment,
         .access = access,
         .written = ByteSet(access == Access::kWrite && scope == Scope::kAll ? slice.bytes : 0)});
  }
  if (scope == Scope::kAll) WatchArgumentsForRaces(launch);
  for (const ModuleGlobal& array : code.shared_arrays) {
    const int64_t bytes = array.is_dynamic ? kernel.dynamic_shared_bytes : array.bytes;
    const int64_t padded = RoundUpToWord(bytes);
    shared_.push_back({.data = shared_memory_.emplace_back(AllocateAligned(padded)).get(),
                       .bytes = bytes,
                       .alignment = array.alignment,
                       .access = Access::kUpdate,
                       .written = ByteSet(padded),
                       .races = &races_.emplace_back(padded)});
  }
  for (const ModuleGlobal& table : code.tables) {
    tables_.push_back({.data = table.data, .bytes = table.bytes, .alignment = table.alignment});
  }
}

// Each run of overlapping slices shares a detector. A kWrite argument on its own needs none: its
// contract already rules out a second access to any byte.
void MemoryChecker::WatchArgumentsForRaces(const LaunchStep& launch) {
  const auto slice = [&](size_t i) -> const BufferSlice& { return launch.arguments[i].slice; };
  std::vector<size_t> order;
  for (size_t i = 0; i < arguments_.size(); ++i) {
    if (slice(i).bytes > 0) order.push_back(i);
  }
  std::ranges::sort(order, {},
                    [&](size_t i) { return std::tuple(slice(i).allocation, slice(i).offset); });

  for (size_t first = 0, last = 0; first < order.size(); first = last) {
    const BufferSlice& head = slice(order[first]);
    int64_t end = head.offset + head.bytes;
    bool can_race = false;
    for (; last < order.size(); ++last) {
      const auto& [next, access] = launch.arguments[order[last]];
      if (next.allocation != head.allocation || next.offset >= end) break;
      end = std::max(end, next.offset + next.bytes);
      can_race |= access != Access::kRead;
    }
    if (last - first == 1) can_race = arguments_[order[first]].access == Access::kUpdate;
    if (!can_race) continue;
    RaceDetector& races = races_.emplace_back(RoundUpToWord(end) - head.offset);
    for (size_t i = first; i < last; ++i) {
      arguments_[order[i]].races = &races;
      arguments_[order[i]].race_offset = slice(order[i]).offset - head.offset;
    }
  }
}

void MemoryChecker::StartBlock() {
  now_.block_start = ++now_.epoch;
  block_starts_.push_back(now_.block_start);
  for (Region& array : shared_) {
    array.written.Clear();
    *array.races = RaceDetector(RoundUpToWord(array.bytes));
  }
}

std::byte* MemoryChecker::Translate(const Request& request, uint32_t thread) {
  Region* region = Find(request.pointer);
  if (region == nullptr) {
    fault_ = absl::StrCat(NameOf(request.kind), " out of bounds: its pointer derives from nothing");
    return nullptr;
  }
  now_.thread = thread;
  const int64_t offset = request.pointer.offset - region->start;
  const bool ok = CheckPlace(request, *region, offset) &&
                  (scope_ == Scope::kPlacesOnly || (CheckContract(request, *region, offset) &&
                                                    CheckRaces(request, *region, offset)));
  return ok ? region->data + offset : nullptr;
}

MemoryChecker::Region* MemoryChecker::Find(const TaggedPointer& pointer) {
  const auto at = [&](std::vector<Region>& regions) {
    return pointer.index < regions.size() ? &regions[pointer.index] : nullptr;
  };
  switch (pointer.space) {
    case Space::kArgument:
      return at(arguments_);
    case Space::kShared:
      return at(shared_);
    case Space::kTable:
      return at(tables_);
    case Space::kLocal:
      return nullptr;
  }
}

bool MemoryChecker::CheckPlace(const Request& request, const Region& region, int64_t offset) {
  // A narrow element is updated through its word, which may stick out of the array. XLA reads that
  // word by a plain load.
  const bool is_atomic_word =
      request.bytes == kWordBytes &&
      (request.kind == AccessKind::kAtomicLoad || request.kind == AccessKind::kAtomicUpdate ||
       scope_ == Scope::kPlacesOnly);
  const int64_t end = is_atomic_word && region.bytes > 0
                          ? RoundUpToWord(region.start + region.bytes) - region.start
                          : region.bytes;
  if (offset < 0 || request.bytes > end - offset) {
    return Fail(request, offset, absl::StrCat("is out of bounds: there are ", region.bytes));
  }
  if (((request.pointer.offset | region.alignment) & (request.bytes - 1)) != 0) {
    return Fail(request, offset,
                absl::StrCat("is misaligned: the array is ", region.start,
                             " bytes past a multiple of ", region.alignment));
  }
  return true;
}

bool MemoryChecker::CheckContract(const Request& request, Region& region, int64_t offset) {
  const int64_t end = std::min(offset + request.bytes, region.bytes);
  const bool is_store = request.kind == AccessKind::kStore;
  if (request.pointer.space == Space::kShared) {
    if (is_store) {
      region.written.Insert(offset, end);
    } else if (region.written.FirstAbsent(offset, end)) {
      return Fail(request, offset, "reads uninitialized memory (is a barrier missing?)");
    }
  } else if (region.access == Access::kRead) {
    if (is_store || request.kind == AccessKind::kAtomicUpdate) {
      return Fail(request, offset, "writes what is read-only");
    }
  } else if (region.access == Access::kWrite) {
    if (!is_store) return Fail(request, offset, "reads or updates what is write-only");
    if (const std::optional<int64_t> byte = region.written.FirstPresent(offset, end)) {
      return Fail(request, offset, absl::StrCat("leaves byte ", *byte, " written twice"));
    }
    region.written.Insert(offset, end);
  }
  return true;
}

bool MemoryChecker::CheckRaces(const Request& request, const Region& region, int64_t offset) {
  if (region.races == nullptr) return true;
  const std::optional<RaceDetector::Conflict> conflict =
      region.races->Record(request.kind, region.race_offset + offset, request.bytes, now_);
  if (!conflict) return true;
  const int64_t block =
      std::ranges::upper_bound(block_starts_, conflict->epoch) - block_starts_.begin() - 1;
  const std::string thread =
      conflict->thread ? absl::StrCat("thread ", *conflict->thread) : "another thread";
  return Fail(request, offset,
              absl::StrCat("races with the ", NameOf(conflict->kind), " by ", thread, " of ",
                           DescribeBlock(kernel_, block)));
}

bool MemoryChecker::Fail(const Request& request, int64_t offset, const std::string& problem) {
  const size_t index = request.pointer.index;
  std::string array = absl::StrCat("argument ", index);
  if (request.pointer.space == Space::kShared) {
    array = absl::StrCat("shared array '", code_.shared_arrays[index].name, "'");
  } else if (request.pointer.space == Space::kTable) {
    array = absl::StrCat("constant '", code_.tables[index].name, "'");
  }
  fault_ = absl::StrCat(NameOf(request.kind), " of ", request.bytes, " bytes at offset ", offset,
                        " of ", array, " ", problem);
  return false;
}

absl::Status MemoryChecker::CheckAllWritten() const {
  for (size_t i = 0; i < arguments_.size(); ++i) {
    const Region& argument = arguments_[i];
    if (argument.access != Access::kWrite) continue;
    if (const std::optional<int64_t> byte = argument.written.FirstAbsent(0, argument.bytes)) {
      return absl::FailedPreconditionError(
          absl::StrCat("offset ", *byte, " of argument ", i, " is left unwritten"));
    }
  }
  return absl::OkStatus();
}

}  // namespace hlokit
