#include "xla_passes/remat/verdicts.h"

#include <algorithm>
#include <functional>
#include <ranges>
#include <span>
#include <utility>

#include "support/byte_size.h"
#include "xla_passes/plan/budget.h"
#include "xla_passes/program/offload.h"
#include "xla_passes/remat/ledger.h"

namespace hlokit {
namespace {

// A region with a contraction is a block, and so is one of this many duplicates.
constexpr int kBlockSize = 8;
// A block is small if all its arrays together take at most one part in this many of the peak.
constexpr int64_t kSmallBlockDivisor = 2;
// With at most this many contractions and reductions between them, two values are near.
constexpr int kMaxHeavyBetween = 2;

class Court {
 public:
  Court(const Computation& computation, const Recomputation& found, const Policy& policy)
      : computation_(computation),
        found_(found),
        policy_(policy),
        ledger_(found),
        verdicts_(found.duplicates.size()),
        size_of_region_(found.duplicates.size()),
        previous_(computation.size(), kNoInstruction),
        previous_kin_(computation.size(), kNoInstruction),
        anchor_(computation.size(), kNoInstruction) {
    for (const Duplicate& duplicate : found.duplicates) {
      previous_[duplicate.index] = duplicate.previous;
      previous_kin_[duplicate.index] = duplicate.previous_kin;
      anchor_[duplicate.index] = duplicate.anchor;
    }
  }

  Verdicts Run(const Flops& flops) && {
    std::vector<int> open;
    for (int d = 0; d < std::ssize(verdicts_); ++d) {
      if (!DecideOutright(d)) open.push_back(d);
    }
    for (const int d : open) {
      size_of_region_[found_.duplicates[d].region] +=
          IsContraction(At(IndexOf(d))) ? kBlockSize : 1;
    }
    const std::vector<int> in_order = open;
    if (!policy_.slack) SpareBlocks(open);
    std::vector<int> nearest = open;
    std::ranges::stable_sort(nearest, {}, [this](int d) { return WaitOf(d); });
    for (const int d : nearest) TryMerge(d, TargetOf(d), Reason::kPeakHolds, ledger_.peak());
    const int64_t limit =
        AddBytes(ledger_.peak() + ledger_.peak() / kTolerance, policy_.slack.value_or(0));
    SortByWorth(open, flops);
    for (const int d : open) TryMerge(d, TargetOf(d), Reason::kPeakHolds, limit);
    MergeFragments(in_order);

    for (int d = 0; d < std::ssize(verdicts_); ++d) {
      if (verdicts_[d].keeps() && !ledger_.IsComputed(IndexOf(d))) {
        verdicts_[d].reason = Reason::kUnneeded;
      }
    }
    return {std::move(verdicts_), ledger_.peak()};
  }

 private:
  // Duplicates are named by their place `d` in found_.duplicates.
  int IndexOf(int d) const { return found_.duplicates[d].index; }

  const Instruction& At(int i) const { return *computation_.instructions()[i]; }
  bool IsInBlock(int d) const { return size_of_region_[found_.duplicates[d].region] >= kBlockSize; }

  int WaitOf(int d) const {
    return found_.place[IndexOf(d)] - found_.place[found_.duplicates[d].previous];
  }

  // The first along `previous` that is still computed. Those on the way never will be again.
  int LatestComputed(std::vector<int>& previous, int i) const {
    int latest = previous[i];
    while (latest != kNoInstruction && !ledger_.IsComputed(latest)) latest = previous[latest];
    while (previous[i] != latest) i = std::exchange(previous[i], latest);
    return latest;
  }

  int TargetOf(int d) {
    return LatestComputed(policy_.slack ? previous_ : previous_kin_, IndexOf(d));
  }

  void TryMerge(int d, int target, Reason reason, int64_t limit) {
    if (target == kNoInstruction || !ledger_.IsComputed(IndexOf(d))) return;
    if (ledger_.TryMerge(IndexOf(d), target, limit)) verdicts_[d] = {reason, target};
  }

  bool IsResult(int i) const {
    return std::ranges::any_of(found_.model.makes[i],
                               [this](int array) { return found_.model.arrays[array].is_result; });
  }

  // Returns false if the verdict depends on the peak.
  bool DecideOutright(int d) {
    const int i = IndexOf(d);
    const ValueFacts& value = found_.values[i];
    const auto merge = [&](int target, Reason reason) {
      TryMerge(d, target, reason, Ledger::kNoLimit);
      return true;
    };
    if (MoveOf(At(i)) == Move::kToDevice) {
      verdicts_[d].reason = Reason::kOffloaded;
      return true;
    }
    const int kin = LatestComputed(previous_kin_, i);
    if (value.is_shared && policy_.shares_across_marks) {
      const int any = LatestComputed(previous_, i);
      if (any != kNoInstruction) return merge(any, Reason::kShared);
    }
    if (kin == kNoInstruction) {
      verdicts_[d].reason = policy_.slack ? Reason::kSavesMemory : Reason::kMarked;
      return !policy_.slack;
    }
    if (anchor_[i] == kNoInstruction || anchor_[i] == anchor_[kin] || IsResult(i)) {
      return merge(kin, Reason::kNotRecomputation);
    }
    return !policy_.keeps_unmarked && merge(kin, Reason::kSavesTooLittle);
  }

  // The model does not know what a compiler will fuse, so near the peak the room that it sees in a
  // block may not be there. A block stays open only if it is small beside the peak, or if the model
  // is exact for it: each of its arrays is a contraction's result, or takes the place of one.
  // Whatever is tiny, or in memory anyway, stays open too.
  void SpareBlocks(std::vector<int>& open) {
    const MemoryModel& model = found_.model;
    const auto is_tiny = [this](int d) {
      return BytesOf(found_, IndexOf(d)) <= ledger_.peak() / kTolerance;
    };
    std::vector<int64_t> bytes_of_region(verdicts_.size());
    std::vector<bool> is_exact(verdicts_.size(), true);
    std::vector<bool> is_product(model.arrays.size());
    const auto is_only_read_here = [&](int array) {
      return is_product[array] && model.arrays[array].readers.size() == 1;
    };
    for (const int d : open) {
      const int i = IndexOf(d);
      const int region = found_.duplicates[d].region;
      const bool makes_product =
          IsContraction(At(i)) || std::ranges::any_of(model.reads[i], is_only_read_here);
      for (const int array : model.makes[i]) is_product[array] = makes_product;
      if (!makes_product && !is_tiny(d)) is_exact[region] = false;
      bytes_of_region[region] += BytesOf(found_, i);
    }
    std::erase_if(open, [&](int d) {
      const int region = found_.duplicates[d].region;
      const bool is_small = bytes_of_region[region] <= ledger_.peak() / kSmallBlockDivisor;
      const int target = TargetOf(d);
      return IsInBlock(d) && (policy_.keeps_blocks || !(is_small || is_exact[region])) &&
             !is_tiny(d) && (target == kNoInstruction || !ledger_.Outlives(target, IndexOf(d)));
    });
  }

  // Where there are blocks, they make the saving. A light op that is repeated within one of them or
  // outside all, near its twin and on the same operands, would need a barrier of its own in the
  // middle of what could be one fusion. That stores more than it saves.
  void MergeFragments(std::span<const int> open) {
    if (std::ranges::none_of(open, [this](int d) { return IsInBlock(d); })) return;
    const auto is_heavy = [this](int i) { return HasSteps(At(i)) || !At(i).callees().empty(); };
    std::vector<int> heavy_before = {0};
    for (const int i : found_.order) {
      heavy_before.push_back(heavy_before.back() + (is_heavy(i) && ledger_.IsComputed(i) ? 1 : 0));
    }
    const auto source_of = [this](const Instruction* operand) {
      return ledger_.Survivor(BehindViews(*operand, found_.values).index());
    };
    for (const int d : open) {
      const int i = IndexOf(d);
      const int twin = LatestComputed(previous_kin_, i);
      if (twin == kNoInstruction || is_heavy(i)) continue;
      if ((!IsInBlock(d) || found_.duplicate_of[twin] >= 0) &&
          heavy_before[found_.place[i]] - heavy_before[found_.place[twin]] <= kMaxHeavyBetween &&
          std::ranges::equal(At(i).operands(), At(twin).operands(), {}, source_of, source_of)) {
        TryMerge(d, twin, Reason::kSavesTooLittle, Ledger::kNoLimit);
      }
    }
  }

  // A merge saves the duplicate's own work, and that of the duplicates that only it reads. Of two
  // that are worth the same, the one that waits less comes first.
  void SortByWorth(std::vector<int>& open, const Flops& flops) const {
    const MemoryModel& model = found_.model;
    std::vector<double> saved_with(model.arrays.size());
    std::vector<std::pair<double, int>> worth(verdicts_.size());
    for (const int d : open) {
      const int i = IndexOf(d);
      if (!ledger_.IsComputed(i)) continue;
      double saved = flops.Of(At(i));
      for (const int array : model.reads[i]) {
        if (model.arrays[array].readers.size() == 1) saved += saved_with[array];
      }
      const auto bytes = static_cast<double>(std::max<int64_t>(BytesOf(found_, i), 1));
      if (model.makes[i].size() == 1) saved_with[model.makes[i].front()] = saved;
      worth[d] = {saved / bytes, -WaitOf(d)};
    }
    std::ranges::stable_sort(open, std::greater(), [&worth](int d) { return worth[d]; });
  }

  const Computation& computation_;
  const Recomputation& found_;
  const Policy& policy_;
  Ledger ledger_;
  std::vector<Verdict> verdicts_;
  std::vector<int> size_of_region_;
  // By index.
  std::vector<int> previous_;
  std::vector<int> previous_kin_;
  std::vector<int> anchor_;
};

}  // namespace

int64_t BytesOf(const Recomputation& recomputation, int instruction) {
  int64_t bytes = 0;
  for (const int array : recomputation.model.makes[instruction]) {
    bytes += recomputation.model.arrays[array].bytes;
  }
  return bytes;
}

Verdicts Judge(const Computation& computation, const Recomputation& recomputation,
               const Flops& flops, const Policy& policy) {
  return Court(computation, recomputation, policy).Run(flops);
}

Verdicts JudgeAsPlainCse(const Recomputation& recomputation) {
  Ledger ledger(recomputation);
  Verdicts verdicts{.each = std::vector<Verdict>(recomputation.duplicates.size())};
  std::vector<int> first(recomputation.order.size(), kNoInstruction);
  for (const int i : std::views::reverse(recomputation.order))
    first[recomputation.values[i].plain] = i;
  for (size_t d = 0; d < verdicts.each.size(); ++d) {
    const int i = recomputation.duplicates[d].index;
    const int target = first[recomputation.values[i].plain];
    if (target == i || !ledger.IsComputed(target) || !ledger.IsComputed(i)) continue;
    ledger.TryMerge(i, target, Ledger::kNoLimit);
    verdicts.each[d] = {Reason::kNotRecomputation, target};
  }
  verdicts.peak_bytes = ledger.peak();
  return verdicts;
}

}  // namespace hlokit
