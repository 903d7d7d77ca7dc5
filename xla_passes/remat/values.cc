#include "xla_passes/remat/values.h"

#include <algorithm>
#include <optional>
#include <ranges>
#include <string_view>
#include <tuple>

#include "absl/container/flat_hash_set.h"
#include "hlo/eval/single_device.h"
#include "xla_passes/program/offload.h"
#include "xla_passes/program/roles.h"
#include "xla_passes/remat/marks.h"
#include "xla_passes/simplify/sweep.h"

namespace hlokit {
namespace {

// A longer chain of free values or of views is stored. That bounds every walk along one.
constexpr int kMaxChain = 8;

bool IsView(const Instruction& instruction) {
  const Op op = instruction.op();
  return op == Op::kBitcast || op == Op::kBroadcast || op == Op::kReshape || op == Op::kTranspose ||
         (instruction.operand_count() == 1 && instruction.shape().is_array() &&
          IsAnnotation(instruction) && MoveOf(instruction) == Move::kNone);
}

// Whether it takes about one operation for each element that it reads.
bool IsLight(const Instruction& instruction) {
  constexpr Op kOps[] = {Op::kBitcastConvert, Op::kConcatenate, Op::kCopy,
                         Op::kDynamicSlice,   Op::kPad,         Op::kReduce,
                         Op::kReverse,        Op::kSlice};
  return IsElementwise(instruction.op()) || std::ranges::count(kOps, instruction.op()) > 0;
}

class Numbering {
 public:
  Numbering(const Computation& computation, const Equivalence& equivalence)
      : computation_(computation),
        values_(computation.size()),
        chain_(computation.size()),
        operations_(computation.size(), {&equivalence}, {&equivalence}) {}

  std::vector<ValueFacts> Run(SideEffects& effects) && {
    const std::vector<bool> pinned = PinnedInstructions(computation_);
    for (const Instruction* instruction : computation_.instructions()) {
      const int i = instruction->index();
      values_[i].is_pure = !pinned[i] && IsMergeable(*instruction, effects);
      values_[i].form = FormOf(*instruction);
      Number(*instruction);
      values_[i].is_prepared = IsPrepared(*instruction);
    }
    FindMarked();
    FindShared();
    return std::move(values_);
  }

 private:
  struct HashOperation {
    const Equivalence* equivalence;
    size_t operator()(const Instruction* a) const { return equivalence->HashOperation(*a); }
  };
  struct SameOperation {
    const Equivalence* equivalence;
    bool operator()(const Instruction* a, const Instruction* b) const {
      return a == b || equivalence->SameOperation(*a, *b);
    }
  };

  const ValueFacts& Of(const Instruction& instruction) const {
    return values_[instruction.index()];
  }
  // The first instruction with the same number.
  const Instruction& FirstLike(const Instruction& instruction) const {
    return *computation_.instructions()[Of(instruction).number];
  }

  bool ReadsOnlyFree(const Instruction& instruction) const {
    return std::ranges::all_of(instruction.operands(), [this](const Instruction* operand) {
      return Of(*operand).form == Form::kFree;
    });
  }

  Form FormOf(const Instruction& instruction) {
    const Op op = instruction.op();
    if (op == Op::kParameter) return Form::kGiven;
    if (op == Op::kConstant) {
      const Shape& shape = instruction.shape();
      return shape.is_array() && shape.element_count() <= 1 ? Form::kFree : Form::kGiven;
    }
    int chain = 1;
    for (const Instruction* operand : instruction.operands()) {
      chain = std::max(chain, chain_[operand->index()] + 1);
    }
    if (Of(instruction).is_pure && chain <= kMaxChain) {
      const bool is_view = IsView(instruction);
      const bool is_free =
          (is_view || IsElementwise(op) || op == Op::kIota) && ReadsOnlyFree(instruction);
      if (is_free || is_view) {
        chain_[instruction.index()] = chain;
        return is_free ? Form::kFree : Form::kView;
      }
    }
    const Role role = RoleOf(instruction);
    return role == Role::kForward || role == Role::kElement || role == Role::kReinterpret
               ? Form::kAlias
               : Form::kStored;
  }

  // The instruction whose bits this one merely hands on.
  const Instruction* SeenThrough(const Instruction& instruction) const {
    if (instruction.IsOpaque() || instruction.operand_count() != 1) return nullptr;
    if (instruction.op() == Op::kOptBarrier) return instruction.operand(0);
    const Instruction* source = &FirstLike(*instruction.operand(0));
    if (instruction.op() == Op::kGetTupleElement) {
      if (source->op() != Op::kTuple) return nullptr;
      return source->operand(instruction.integer(Attr::kIndex));
    }
    const bool ends_copy = instruction.op() == Op::kCopyDone;
    if (MoveOf(ends_copy ? *source : instruction) != Move::kToDevice) return nullptr;
    if (!instruction.shape().is_array()) return nullptr;
    if (ends_copy) source = &FirstLike(*source->operand(0));
    if (source->op() == Op::kCopyDone) source = source->operand(0);
    return MoveOf(*source) == Move::kToHost ? source->operand(0) : nullptr;
  }

  // Zero for none. What has only constants behind it needs no protection, since nothing waits.
  int TagOf(const Instruction& instruction) {
    if (Of(instruction).form != Form::kStored || ReadsOnlyFree(instruction)) return 0;
    if (MoveOf(instruction) == Move::kToDevice) return -1 - instruction.index();
    const std::string_view mark = MarkOf(instruction);
    return mark.empty() ? 0 : tags_.try_emplace(mark, tags_.size() + 1).first->second;
  }

  void Number(const Instruction& instruction) {
    const int i = instruction.index();
    ValueFacts& value = values_[i];
    value.operation = value.number = value.plain = value.kin = i;
    const int tag = TagOf(instruction);
    value.is_marked = tag != 0;
    if (value.is_pure) {
      value.operation = (*operations_.insert(&instruction).first)->index();
      value.number = numbers_.Find(
          instruction, value.operation, 0, [this](const auto& x) { return Of(x).number; }, i);
      value.plain = plains_.Find(
          instruction, value.operation, 0, [this](const auto& x) { return Of(x).plain; }, i);
      value.kin = kins_.Find(
          instruction, value.operation, tag, [this](const auto& x) { return Of(x).kin; }, i);
    }
    const Instruction* source = SeenThrough(instruction);
    if (source != nullptr && source->shape() == instruction.shape()) {
      value.number = Of(*source).number;
    }
  }

  bool IsPrepared(const Instruction& instruction) const {
    const ValueFacts& value = Of(instruction);
    if (value.number != instruction.index()) return values_[value.number].is_prepared;
    if (value.form == Form::kStored && !(value.is_pure && IsLight(instruction))) return false;
    return std::ranges::all_of(instruction.operands(), [this](const Instruction* operand) {
      return Of(*operand).is_prepared;
    });
  }

  void FindMarked() {
    std::vector<bool> has_several_kins(values_.size());
    for (const ValueFacts& value : values_) {
      if (value.kin != values_[value.number].kin) has_several_kins[value.number] = true;
    }
    const auto is_marked = [this](const Instruction* operand) { return Of(*operand).is_marked; };
    for (const Instruction* instruction : computation_.instructions()) {
      ValueFacts& value = values_[instruction->index()];
      value.is_marked |=
          has_several_kins[value.number] && std::ranges::any_of(instruction->operands(), is_marked);
    }
  }

  void FindShared() {
    // For an operation, an operand's place and its number: the number of the first result.
    absl::flat_hash_map<std::tuple<int, int, int>, int> results;
    for (const Instruction* instruction : computation_.instructions()) {
      if (!IsContraction(*instruction)) continue;
      const ValueFacts& result = Of(*instruction);
      for (int place = 0; place < instruction->operand_count(); ++place) {
        const int number = Of(*instruction->operand(place)).number;
        const auto first = results.try_emplace({result.operation, place, number}, result.number);
        if (first.first->second != result.number && values_[number].is_prepared) {
          values_[number].is_shared = true;
        }
      }
    }
    for (const Instruction* instruction : std::views::reverse(computation_.instructions())) {
      if (!Of(*instruction).is_shared) continue;
      for (const Instruction* operand : instruction->operands()) {
        values_[Of(*operand).number].is_shared = true;
      }
    }
    for (ValueFacts& value : values_) value.is_shared = values_[value.number].is_shared;
  }

  const Computation& computation_;
  std::vector<ValueFacts> values_;
  // How many free values or views end in each instruction.
  std::vector<int> chain_;
  absl::flat_hash_set<const Instruction*, HashOperation, SameOperation> operations_;
  NumberTable numbers_;
  NumberTable plains_;
  NumberTable kins_;
  absl::flat_hash_map<std::string_view, int> tags_;
};

}  // namespace

std::vector<ValueFacts> NumberValues(const Computation& computation, const Equivalence& equivalence,
                                     SideEffects& effects) {
  return Numbering(computation, equivalence).Run(effects);
}

const Instruction& BehindViews(const Instruction& operand, std::span<const ValueFacts> values) {
  const Instruction* value = &operand;
  while (values[value->index()].form == Form::kView) value = value->operand(0);
  return *value;
}

bool IsContraction(const Instruction& instruction) {
  return instruction.op() == Op::kDot || instruction.op() == Op::kConvolution;
}

}  // namespace hlokit
