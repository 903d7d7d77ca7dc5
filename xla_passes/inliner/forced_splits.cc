#include "xla_passes/inliner/forced_splits.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "hlo/analysis/folds.h"
#include "hlo/ir/op_table.h"
#include "xla_passes/common/cost.h"
#include "xla_passes/common/gpu_target.h"
#include "xla_passes/common/prices.h"

namespace hlokit {
namespace {

// How full a kernel gets while it waits for a good place. It also takes in a short rest.
constexpr double kOverfull = 1.5 * kKernelPrice;
// This many bytes make a good place in any fusion, and this many an acceptable one.
constexpr double kFewBytes = 1 << 20;
constexpr double kMostBytes = 1 << 25;
// A multiple of the fusion's own bytes is acceptable too. It doubles each time that the kernel's
// price rises by this much more, but not for ever.
constexpr double kPricePerDoubling = kKernelPrice / 8;
constexpr double kMostDoublings = 10;
// A kernel is split at this price even where no place is acceptable.
constexpr double kLimit = 10 * kKernelPrice;
static_assert(kLimit < kMaxKernelArguments * kArrayPrice);

// A double, since thousands of the largest arrays would overflow an integer.
double BytesOf(const Instruction& instruction) {
  return static_cast<double>(instruction.shape().byte_size());
}

// Inside a kernel an instruction has no loads and no store, and shares much of its index
// arithmetic.
double PriceOfCopy(const Instruction& producer) {
  if (IsElementwise(producer.op())) return PriceOf(producer);
  if (IsLeaf(producer) || producer.op() == Op::kBroadcast) return 0;
  const double unfused = UnfusedCost(producer).code;
  return HasSteps(producer) ? unfused : unfused / 4;
}

// Whether a kernel that does not compute the value has to load it.
bool NeedsMemory(const Instruction& value) {
  const bool is_splat = value.op() == Op::kConstant && value.shape().element_count() <= 1;
  return !is_splat && value.op() != Op::kIota && value.op() != Op::kBroadcast;
}

}  // namespace

ForcedSplits::ForcedSplits(const FusionGraph& graph)
    : graph_(graph),
      crossing_bytes_(graph.body().size()),
      price_up_to_(graph.body().size()),
      own_bytes_(BytesOf(*graph.body().root())) {
  for (const Instruction* parameter : graph.body().parameters()) own_bytes_ += BytesOf(*parameter);
  std::vector<int> last_user(graph.body().size(), -1);
  for (const Instruction* producer : graph.producers()) {
    for (const Instruction* operand : producer->operands())
      last_user[ProducerOf(*operand).index()] = producer->index();
  }
  for (const Instruction* producer : graph.producers()) {
    const int i = producer->index();
    price_up_to_[i] = PriceOfCopy(*producer) + (graph.HasResult(*producer) ? kArrayPrice : 0);
    if (last_user[i] < 0 || graph.IsTrivial(*producer)) continue;
    crossing_bytes_[i] += BytesOf(*producer);
    crossing_bytes_[last_user[i]] -= BytesOf(*producer);
  }
  for (const Instruction* parameter : graph.body().parameters()) {
    if (last_user[parameter->index()] >= 0)
      price_up_to_[last_user[parameter->index()]] += kArrayPrice;
  }
  std::partial_sum(crossing_bytes_.begin(), crossing_bytes_.end(), crossing_bytes_.begin());
  std::partial_sum(price_up_to_.begin(), price_up_to_.end(), price_up_to_.begin());
}

bool ForcedSplits::SplitsAfter(const Instruction& producer) {
  if (highest_price_ < kKernelPrice || IsLeaf(producer)) return false;
  const double bytes = crossing_bytes_[producer.index()];
  const bool has_room_for_rest = highest_price_ + price_up_to_[producer.index()] <= kOverfull;
  const double doublings =
      std::clamp((highest_price_ - kOverfull) / kPricePerDoubling, 0.0, kMostDoublings);
  const double most_bytes = std::max(own_bytes_ * std::exp2(doublings),
                                     highest_price_ < kOverfull ? kFewBytes : kMostBytes);
  if (has_room_for_rest || (bytes > most_bytes && highest_price_ < kLimit)) return false;
  highest_price_ = 0;
  closed_levels_ = static_cast<int>(prices_.size());
  return true;
}

void ForcedSplits::Compute(const Instruction& producer, const Demands& demands) {
  if (IsLeaf(producer)) return;
  const double price = PriceOfCopy(producer);
  for (size_t i = 0; i < demands.size(); ++i) {
    const int level = demands[i].level;
    double added = price;
    if (i == 0 || demands[i - 1].level != level) {
      added -= kArrayPrice * static_cast<double>(needed_.erase({producer.index(), level}));
      for (const Instruction* operand : producer.operands()) {
        const Instruction& value = ProducerOf(*operand);
        if (NeedsMemory(value) && needed_.emplace(value.index(), level).second)
          added += kArrayPrice;
      }
    }
    Add(level, added);
  }
}

void ForcedSplits::Store(const Instruction& producer, int level) {
  Add(level, kArrayPrice * static_cast<double>(graph_.ArraysOf(producer).size()));
}

void ForcedSplits::Add(int level, double price) {
  if (level >= std::ssize(prices_)) prices_.resize(level + 1);
  prices_[level] += price;
  if (level >= closed_levels_) highest_price_ = std::max(highest_price_, prices_[level]);
}

}  // namespace hlokit
