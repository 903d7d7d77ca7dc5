#include "xla_passes/fusion/horizontal.h"

#include <algorithm>
#include <compare>
#include <cstdint>
#include <utility>

#include "absl/container/flat_hash_map.h"

namespace hlokit {
namespace {

using Kind = Fusibility::Kind;

// The results of a batch are all live at once.
constexpr int64_t kMaxMergedBytes = 2 * kSmallBytes;

struct Time {
  int epoch = -1;
  int level = 0;
  auto operator<=>(const Time&) const = default;

  Time NextOdd() const { return {epoch, level | 1}; }
  Time NextEven() const { return {epoch, level + level % 2}; }
};

// Not the whole array, for an update in place.
int64_t BytesWritten(const Instruction& instruction, Kind kind) {
  if (kind != Kind::kUpdate) return instruction.shape().byte_size();
  const bool is_scatter = instruction.op() == Op::kScatter;
  return (is_scatter ? instruction.operands().back() : instruction.operand(1))->shape().byte_size();
}

class HorizontalMerger {
 public:
  HorizontalMerger(const Computation& computation, std::span<const Fusibility> facts)
      : computation_(computation),
        facts_(facts),
        ready_(computation.size()),
        last_group_(computation.size(), -1),
        has_other_readers_(computation.size()) {
    for (const Instruction* instruction : computation.instructions()) {
      if (!Of(*instruction).reads_overwritten) continue;
      for (const Instruction* operand : instruction->operands()) {
        has_other_readers_[Viewed(*operand).index()] = true;
      }
    }
  }

  std::vector<Group> Run(std::vector<Group> groups) && {
    auto next = groups.begin();
    for (const Instruction* instruction : computation_.instructions()) {
      if (Of(*instruction).kind == Kind::kOutside) {
        VisitOutside(*instruction);
      } else if (next != groups.end() && next->position == instruction->index()) {
        Visit(std::move(*next++));
      }
    }
    return std::move(merged_);
  }

 private:
  struct Batch {
    size_t number = 0;
    int64_t bytes = 0;
  };

  const Fusibility& Of(const Instruction& instruction) const { return facts_[instruction.index()]; }

  void VisitOutside(const Instruction& instruction) {
    Time time;
    for (const Instruction* operand : instruction.operands()) {
      time = std::max(time, ready_[operand->index()]);
    }
    const Op op = instruction.op();
    const bool computes = op != Op::kTuple && op != Op::kGetTupleElement &&
                          !Of(instruction).is_resident && !IsFreeView(instruction);
    const bool opens_epoch =
        Of(instruction).is_ordered || (computes && instruction.shape().byte_size() > kSmallBytes);
    ready_[instruction.index()] = opens_epoch ? Time{instruction.index()} : time.NextEven();
  }

  Time TimeOfInputs(const Group& group) {
    for (const Instruction* member : group.members) last_group_[member->index()] = group.position;
    Time time;
    for (const Instruction* member : group.members) {
      for (const Instruction* operand : member->operands()) {
        if (last_group_[operand->index()] == group.position) continue;
        time = std::max(time, ready_[operand->index()]);
      }
    }
    return time;
  }

  // An update stays in place only if no other reader of the old array is merged with it, or with
  // anything that waits for it.
  bool IsMergeable(const Instruction& member, Time inputs) const {
    const Kind kind = Of(member).kind;
    if (kind == Kind::kFold || kind == Kind::kContraction) return false;
    if (kind == Kind::kUpdate && has_other_readers_[Viewed(*member.operand(0)).index()]) {
      return false;
    }
    if (Of(member).reads_overwritten && inputs.epoch >= 0) return false;
    return BytesWritten(member, kind) <= kSmallBytes;
  }

  void Visit(Group group) {
    const Time inputs = TimeOfInputs(group);
    const bool is_mergeable = std::ranges::all_of(
        group.members, [&](const Instruction* member) { return IsMergeable(*member, inputs); });
    const Time time = is_mergeable ? inputs.NextOdd() : Time{group.position};
    for (const Instruction* owned : group.owned) {
      // A reader in the same fusion would keep the old array alive.
      ready_[owned->index()] = Of(*owned).kind == Kind::kUpdate ? time.NextEven() : time;
    }
    if (!is_mergeable) return merged_.push_back(std::move(group));

    const Instruction& last = *computation_.instructions()[group.position];
    const int64_t bytes = BytesWritten(last, Of(last).kind);
    const auto [found, is_new] = open_batches_.try_emplace({time.epoch, time.level});
    Batch& batch = found->second;
    if (is_new || batch.bytes + bytes > kMaxMergedBytes ||
        merged_[batch.number].code + group.code > kMaxGroupCode) {
      batch = {.number = merged_.size()};
      merged_.emplace_back();
    }
    batch.bytes += bytes;
    merged_[batch.number].Absorb(group);
  }

  const Computation& computation_;
  const std::span<const Fusibility> facts_;
  // By instruction index: the earliest time of a reader.
  std::vector<Time> ready_;
  // The position of the last group visited that has it as a member.
  std::vector<int> last_group_;
  // Whether something besides its update reads it.
  std::vector<bool> has_other_readers_;
  absl::flat_hash_map<std::pair<int, int>, Batch> open_batches_;
  std::vector<Group> merged_;
};

}  // namespace

std::vector<Group> MergeSmallGroups(const Computation& computation,
                                    std::span<const Fusibility> facts, std::vector<Group> groups) {
  return HorizontalMerger(computation, facts).Run(std::move(groups));
}

}  // namespace hlokit
