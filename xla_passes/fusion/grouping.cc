#include "xla_passes/fusion/grouping.h"

#include <algorithm>
#include <limits>
#include <ranges>
#include <string_view>
#include <utility>

#include "hlo/analysis/folds.h"
#include "xla_passes/common/cost.h"
#include "xla_passes/fusion/reading.h"
#include "xla_passes/inliner/budget.h"

namespace hlokit {
namespace {

using Access = Reading::Access;
using Kind = Fusibility::Kind;

constexpr int kNever = std::numeric_limits<int>::max();
// Estimates are products of ratios, so they are not exactly 1 when they should be.
constexpr double kOnce = 1.001;

// Why an instruction should stay out of a group. Empty if it should join.
using Objection = std::string_view;

struct OpenGroup : Group {
  // Its heavy members. A contraction is entered as soon as its epilogue joins.
  const Instruction* contraction = nullptr;
  const Instruction* fold = nullptr;
  const Instruction* update = nullptr;
  // No reader of what it owns has an earlier position.
  int first_reader = kNever;
  // The group that has absorbed it, or itself.
  int leader = 0;
};

// Whether `slice` takes the window that `update` writes, so that each thread reads only its own.
bool ReadsUpdatedWindow(const Instruction& slice, const Instruction& update) {
  return slice.op() == Op::kDynamicSlice && update.op() == Op::kDynamicUpdateSlice &&
         slice.operand(0) == update.operand(0) &&
         slice.shape().dims() == update.operand(1)->shape().dims() &&
         std::ranges::equal(slice.operands().subspan(1), update.operands().subspan(2));
}

bool IsPrologueMovement(Op op) {
  return op == Op::kConcatenate || op == Op::kDynamicSlice || op == Op::kPad;
}

class Grouper {
 public:
  Grouper(const Computation& computation, std::span<const Fusibility> facts,
          std::vector<Remark>& remarks)
      : computation_(computation),
        facts_(facts),
        remarks_(remarks),
        readings_(computation.size()),
        first_outside_reader_(computation.size(), kNever) {}

  std::vector<Group> Run() && {
    first_outside_reader_[computation_.root()->index()] = computation_.size();
    for (Instruction* instruction : std::views::reverse(computation_.instructions())) {
      Visit(*instruction);
    }
    std::vector<Group> groups;
    for (OpenGroup& group : std::views::reverse(groups_)) {
      if (!group.members.empty()) groups.push_back(std::move(group));
    }
    return groups;
  }

 private:
  const Fusibility& Of(const Instruction& instruction) const { return facts_[instruction.index()]; }

  void Visit(Instruction& instruction) {
    std::vector<Reading> readings = ByGroup(std::move(readings_[instruction.index()]), instruction);
    if (instruction.shape().is_array() && instruction.shape().byte_size() > kSmallBytes &&
        !Of(instruction).is_repeated && MergeSiblings(readings)) {
      readings = ByGroup(std::move(readings), instruction);
    }
    if (Of(instruction).kind == Kind::kOutside) {
      for (const Instruction* operand : instruction.operands()) {
        first_outside_reader_[operand->index()] = instruction.index();
      }
      return;
    }
    const bool is_read_outside = first_outside_reader_[instruction.index()] != kNever;
    if (IsRepeated(instruction, is_read_outside)) {
      std::erase_if(readings, [&](const Reading& reading) { return Repeat(instruction, reading); });
      if (instruction.op() == Op::kConstant) return;
    }
    if (!readings.empty() || is_read_outside) Place(instruction, readings);
  }

  int Leader(int group) {
    while (groups_[group].leader != group) {
      group = groups_[group].leader = groups_[groups_[group].leader].leader;
    }
    return group;
  }

  // One reading for each group, the earliest first. Later groups were opened first.
  std::vector<Reading> ByGroup(std::vector<Reading> readings, const Instruction& instruction) {
    for (Reading& reading : readings) reading.group = Leader(reading.group);
    std::ranges::sort(readings, std::greater(), &Reading::group);
    std::vector<Reading> combined;
    for (auto first = readings.begin(); first != readings.end();) {
      const auto last = std::find_if(first, readings.end(), [&](const Reading& reading) {
        return reading.group != first->group;
      });
      combined.push_back(CombineReadings({first, last}, instruction));
      first = last;
    }
    return combined;
  }

  // Groups that each pass once over one array can share that pass. The earlier moves to the later.
  bool MergeSiblings(std::span<const Reading> readings) {
    bool merged = false;
    OpenGroup* earlier = nullptr;
    for (const Reading& reading : readings) {
      OpenGroup& group = groups_[reading.group];
      if (reading.access > Access::kInOrder || reading.repeats > kOnce ||
          group.contraction != nullptr || group.update != nullptr) {
        continue;
      }
      if (earlier != nullptr && earlier->first_reader > group.position &&
          earlier->code + group.code <= kMaxGroupCode) {
        group.Absorb(*earlier);
        group.first_reader = std::min(group.first_reader, earlier->first_reader);
        if (group.fold == nullptr) group.fold = earlier->fold;
        earlier->leader = reading.group;
        merged = true;
      }
      earlier = &group;
    }
    return merged;
  }

  // What is stored anyway is better loaded, unless its inputs are much smaller.
  bool IsRepeated(const Instruction& instruction, bool is_read_outside) const {
    const Fusibility& own = Of(instruction);
    return own.is_repeated &&
           (!is_read_outside || 2 * own.loaded_bytes <= instruction.shape().byte_size());
  }

  bool Repeat(Instruction& instruction, const Reading& reading) {
    const double code = groups_[reading.group].code + UnfusedCost(instruction).code;
    if (code > kMaxGroupCodeWithRepeats && instruction.op() != Op::kConstant) return false;
    Add(instruction, reading);
    return true;
  }

  // Gives the instruction the one group that owns it.
  void Place(Instruction& instruction, std::span<const Reading> readings) {
    int next_reader = first_outside_reader_[instruction.index()];
    if (!readings.empty() && groups_[readings.front().group].position < next_reader) {
      const Reading& first = readings.front();
      if (readings.size() > 1) {
        next_reader = std::min(next_reader, groups_[readings[1].group].position);
      }
      const Objection objection = Object(instruction, first, /*is_stored=*/next_reader != kNever);
      if (objection.empty()) return Own(instruction, first, next_reader);
      Explain(instruction, first, objection);
      next_reader = groups_[first.group].position;
    }
    const int number = static_cast<int>(groups_.size());
    OpenGroup& group = groups_.emplace_back();
    group.position = instruction.index();
    group.leader = number;
    Own(instruction, {.group = number}, next_reader);
  }

  Objection Object(const Instruction& instruction, const Reading& reading, bool is_stored) const {
    const Fusibility& own = Of(instruction);
    const OpenGroup& group = groups_[reading.group];
    if (group.code + UnfusedCost(instruction).code > kMaxGroupCode) return "the fusion is full";
    if (own.kind == Kind::kUpdate) return "it updates an array in place";
    if (own.reads_overwritten &&
        (is_stored || group.update == nullptr || reading.access > Access::kInOrder ||
         !ReadsUpdatedWindow(instruction, *group.update))) {
      return "it must read an array before that is overwritten";
    }
    if (reading.access == Access::kPrologue && !IsPrologueMovement(instruction.op())) {
      return "it would be evaluated for every tile or window";
    }
    if (is_stored && !IsWorthAnOutput(instruction, reading)) return "it is stored anyway";
    if (own.kind == Kind::kFold) return ObjectToFold(instruction, reading);
    // The contraction needs a kernel of its own, which can do this much for free.
    if (own.contraction != nullptr && !TakesContraction(instruction, reading) &&
        instruction.shape().byte_size() <= own.contraction->shape().byte_size()) {
      return "a dot or convolution must be its fusion's only one, and read at the result's index";
    }
    if (HasSteps(instruction) && !IsBroadcastBack(instruction, reading) &&
        UnfusedCost(instruction).work * (reading.repeats - 1) > kSlack.work) {
      return "it would be evaluated repeatedly";
    }
    return {};
  }

  // A further result makes its other readers wait for the whole group, and for all that it reads.
  // That is worth it to save a pass over a large array, or a launch that horizontal fusion could
  // not save.
  bool IsWorthAnOutput(const Instruction& instruction, const Reading& reading) const {
    const Fusibility& own = Of(instruction);
    if (own.reduce != nullptr && IsBroadcastBack(*own.reduce, reading)) return true;
    if (instruction.shape().byte_size() > kSmallBytes) return reading.access <= Access::kInOrder;
    return reading.access == Access::kSameIndex &&
           (own.contraction != nullptr || own.reduce != nullptr);
  }

  Objection ObjectToFold(const Instruction& fold, const Reading& reading) const {
    const OpenGroup& group = groups_[reading.group];
    if (group.contraction != nullptr) return "the fusion has a dot or convolution";
    if (IsBroadcastBack(fold, reading)) return {};
    if (reading.repeats > kOnce) return "it would be evaluated repeatedly";
    const bool shares_input =
        group.fold == nullptr || Of(*group.fold->operand(0)).source == Of(*fold.operand(0)).source;
    return shares_input ? "" : "waiting would keep its large input alive";
  }

  bool TakesContraction(const Instruction& instruction, const Reading& reading) const {
    const OpenGroup& group = groups_[reading.group];
    return reading.access == Access::kSameIndex && reading.repeats <= kOnce &&
           group.fold == nullptr &&
           (group.contraction == nullptr || group.contraction == Of(instruction).contraction);
  }

  void Own(Instruction& instruction, const Reading& reading, int next_reader) {
    const Fusibility& own = Of(instruction);
    OpenGroup& group = groups_[reading.group];
    group.owned.push_back(&instruction);
    group.first_reader = std::min(group.first_reader, next_reader);
    if (own.contraction != nullptr && TakesContraction(instruction, reading)) {
      group.contraction = own.contraction;
    }
    if (own.kind == Kind::kFold) group.fold = &instruction;
    if (own.kind == Kind::kUpdate) group.update = &instruction;
    Add(instruction, reading);
  }

  void Add(Instruction& instruction, const Reading& reading) {
    OpenGroup& group = groups_[reading.group];
    group.members.push_back(&instruction);
    group.code += UnfusedCost(instruction).code;
    for (int i = 0; i < instruction.operand_count(); ++i) {
      readings_[instruction.operand(i)->index()].push_back(
          ReadingOfOperand(instruction, Of(instruction).kind, reading, i));
    }
  }

  // Small arrays are left out: MergeSmallGroups fuses most of them after all.
  void Explain(const Instruction& instruction, const Reading& reading, Objection objection) {
    const int64_t bytes = instruction.shape().byte_size();
    if (bytes <= kSmallBytes && Of(instruction).kind == Kind::kLight) return;
    remarks_.push_back(Remark::Of(Remark::Kind::kStore, instruction.name(), objection,
                                  {{"bytes", bytes}, {"repeats", reading.repeats}}));
  }

  const Computation& computation_;
  const std::span<const Fusibility> facts_;
  std::vector<Remark>& remarks_;
  // From the last position to the first.
  std::vector<OpenGroup> groups_;
  // By instruction index.
  std::vector<std::vector<Reading>> readings_;
  std::vector<int> first_outside_reader_;
};

}  // namespace

std::vector<Group> GroupProducers(const Computation& computation, std::span<const Fusibility> facts,
                                  std::vector<Remark>& remarks) {
  return Grouper(computation, facts, remarks).Run();
}

}  // namespace hlokit
