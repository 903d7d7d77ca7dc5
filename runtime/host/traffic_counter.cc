#include "runtime/host/traffic_counter.h"

#include <algorithm>
#include <bit>

#include "support/arithmetic.h"
#include "support/sort_distinct.h"

namespace hlokit {
namespace {

constexpr int64_t kSectorBytes = 32;
constexpr int64_t kBanks = 32;
constexpr int64_t kBankBytes = 4;
constexpr int kBitsPerWord = 64;

using Numbers = absl::InlinedVector<uint64_t, kWarpLanes>;

// Adds the blocks of `size` bytes that an access overlaps.
void AddBlocks(uint64_t address, int64_t bytes, int64_t size, Numbers& blocks) {
  for (uint64_t i = address / size; i <= (address + bytes - 1) / size; ++i) blocks.push_back(i);
}

}  // namespace

void TrafficCounter::Record(const Access& access, int64_t block, uint32_t thread) {
  using Space = TaggedPointer::Space;
  if (access.pointer.space == Space::kTable) return;
  if (const std::pair warp(block, thread / kWarpLanes); warp != warp_) {
    EndWarp();
    warp_ = warp;
  }
  Site& site = sites_[access.site];
  if (site.requests.empty()) site.first = access;
  const int lane = static_cast<int>(thread % kWarpLanes);
  const uint32_t visit = site.visits[lane]++;
  if (visit == site.requests.size()) site.requests.emplace_back();
  site.requests[visit].push_back({lane, access.pointer.bits()});
}

void TrafficCounter::EndThread(uint32_t thread, const ThreadCounts& counts) {
  if (thread % kWarpLanes == 0) of_this_warp_ = {};
  execution_.instructions += counts.instructions;
  for (const auto count :
       {&ThreadCounts::instructions, &ThreadCounts::slots, &ThreadCounts::float_slots,
        &ThreadCounts::tensor_products, &ThreadCounts::cycles}) {
    const int64_t excess = std::max<int64_t>(counts.*count - of_this_warp_.*count, 0);
    of_this_warp_.*count += excess;
    execution_.of_warps.*count += excess;
    execution_.most_of_a_thread.*count =
        std::max(execution_.most_of_a_thread.*count, counts.*count);
  }
}

std::vector<int64_t> TrafficCounter::SectorsByArgument(size_t arguments, bool writes) const {
  std::vector<int64_t> sectors(arguments);
  for (const auto& [place, bits] : touched_[writes ? 1 : 0])
    sectors[TaggedPointer::FromBits(place * kBitsPerWord * kSectorBytes).index] +=
        std::popcount(bits);
  return sectors;
}

Traffic TrafficCounter::Finish() {
  EndWarp();
  for (const auto& words : touched_) {
    for (const auto& [place, bits] : words) traffic_.distinct_sectors += std::popcount(bits);
  }
  return traffic_;
}

void TrafficCounter::EndWarp() {
  for (auto& [number, site] : sites_) {
    const bool is_shared = site.first.pointer.space == TaggedPointer::Space::kShared;
    for (const Request& request : site.requests) {
      is_shared ? CountShared(site.first, request) : CountGlobal(site.first, request);
    }
    site.requests.clear();
    site.visits = {};
  }
}

void TrafficCounter::CountGlobal(const Access& access, const Request& request) {
  Numbers addresses;
  for (const Piece& piece : request) addresses.push_back(piece.address);
  SortDistinct(addresses);
  traffic_.ideal_sectors += CeilDiv(std::ssize(addresses) * access.bytes, kSectorBytes);

  Numbers sectors;
  for (const uint64_t address : addresses) AddBlocks(address, access.bytes, kSectorBytes, sectors);
  SortDistinct(sectors);
  traffic_.sectors += std::ssize(sectors);
  execution_.memory_passes += CeilDiv(std::ssize(sectors) * kSectorBytes, kBanks * kBankBytes);
  const bool writes = access.kind == AccessKind::kStore || access.kind == AccessKind::kAtomicUpdate;
  for (const uint64_t sector : sectors) {
    touched_[writes ? 1 : 0][sector / kBitsPerWord] |= uint64_t{1} << (sector % kBitsPerWord);
  }
}

// A pass moves one word of each bank. So 8-byte accesses go half a warp at a time, and 16-byte ones
// a quarter, and only threads that go together can conflict.
void TrafficCounter::CountShared(const Access& access, const Request& request) {
  ++traffic_.shared_requests;
  const int64_t lanes = std::clamp<int64_t>(kBanks * kBankBytes / access.bytes, 1, kWarpLanes);
  for (int64_t group = 0; group * lanes < kWarpLanes; ++group) {
    Numbers words;
    for (const auto [lane, address] : request) {
      if (lane / lanes == group) AddBlocks(address, access.bytes, kBankBytes, words);
    }
    SortDistinct(words);
    std::array<int, kBanks> passes = {};
    for (const uint64_t word : words) ++passes[word % kBanks];
    traffic_.bank_conflicts += std::max(std::ranges::max(passes) - 1, 0);
    execution_.memory_passes += std::ranges::max(passes);
  }
}

}  // namespace hlokit
