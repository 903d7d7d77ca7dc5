#include "runtime/host/race_detector.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <utility>

namespace hlokit {
namespace {

constexpr int64_t kPageBytes = 4096;

bool Conflicts(AccessKind a, AccessKind b) {
  const auto writes = [](AccessKind kind) {
    return kind == AccessKind::kStore || kind == AccessKind::kAtomicUpdate;
  };
  const auto is_plain = [](AccessKind kind) {
    return kind == AccessKind::kLoad || kind == AccessKind::kStore;
  };
  return (writes(a) || writes(b)) && (is_plain(a) || is_plain(b));
}

}  // namespace

std::optional<RaceDetector::Conflict> RaceDetector::Record(AccessKind kind, int64_t offset,
                                                           int64_t bytes, const Moment& now) {
  for (int64_t page = offset / kPageBytes; page * kPageBytes < offset + bytes; ++page) {
    const int64_t begin = std::max<int64_t>(offset - page * kPageBytes, 0);
    const int64_t end = std::min(offset + bytes - page * kPageBytes, kPageBytes);
    for (size_t i = 0; i < pages_.size(); ++i) {
      const auto earlier = static_cast<AccessKind>(i);
      if (pages_[i].empty() || !Conflicts(kind, earlier)) continue;
      if (auto conflict = Find(earlier, page, begin, end, now)) return conflict;
    }
    Add(kind, page, begin, end, now);
  }
  return std::nullopt;
}

std::optional<RaceDetector::Conflict> RaceDetector::Find(AccessKind kind, int64_t page,
                                                         int64_t begin, int64_t end,
                                                         const Moment& now) const {
  const auto& [cells, shift] = pages_[static_cast<size_t>(kind)][page];
  if (cells.empty()) return std::nullopt;
  for (int64_t i = begin >> shift; i <= (end - 1) >> shift; ++i) {
    const Stamp stamp = cells[i];
    if (stamp.epoch == 0) continue;
    if (stamp.epoch < now.block_start || (stamp.epoch == now.epoch && stamp.thread != now.thread)) {
      return Conflict{kind, stamp.epoch, static_cast<uint32_t>(stamp.thread)};
    }
    if (stamp.epoch == now.epoch && stamp.several_threads) {
      return Conflict{kind, stamp.epoch, std::nullopt};
    }
  }
  return std::nullopt;
}

void RaceDetector::Add(AccessKind kind, int64_t page_index, int64_t begin, int64_t end,
                       const Moment& now) {
  std::vector<Page>& pages = pages_[static_cast<size_t>(kind)];
  if (pages.empty()) pages.resize((bytes_ + kPageBytes - 1) / kPageBytes);
  Page& page = pages[page_index];
  const int shift = std::countr_zero(static_cast<uint64_t>(begin | end));
  if (page.cells.empty() || shift < page.shift) page.Refine(shift, std::min(bytes_, kPageBytes));

  for (int64_t i = begin >> page.shift; i < end >> page.shift; ++i) {
    Stamp& stamp = page.cells[i];
    if (stamp.epoch == now.epoch) {
      stamp.several_threads |= stamp.thread != now.thread;
    } else if (stamp.epoch == 0 || stamp.epoch >= now.block_start) {
      // An earlier block's stamp stays, since it is concurrent with all that can follow.
      stamp = {.epoch = now.epoch, .thread = now.thread};
    }
  }
}

void RaceDetector::Page::Refine(int new_shift, int64_t page_bytes) {
  std::vector<Stamp> finer(((page_bytes - 1) >> new_shift) + 1);
  if (!cells.empty()) {
    for (size_t i = 0; i < finer.size(); ++i) finer[i] = cells[i >> (shift - new_shift)];
  }
  cells = std::move(finer);
  shift = new_shift;
}

}  // namespace hlokit
