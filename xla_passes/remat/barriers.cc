#include "xla_passes/remat/barriers.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "hlo/analysis/folds.h"
#include "hlo/builder/tuples.h"
#include "hlo/ir/module.h"
#include "xla_passes/common/sweep.h"

namespace hlokit {
namespace {

using Indices = absl::InlinedVector<int, 3>;

// Sweeps the computation once, in the new order. The sweep numbers instructions as plain CSE would,
// to see which kept duplicates need a barrier.
class BarrierWriter {
 public:
  BarrierWriter(const Recomputation& found, const MergeDecisions& decisions,
                Computation& computation)
      : found_(found), computation_(computation), nodes_(computation.size()) {
    for (Instruction* instruction : computation.instructions()) {
      Node& node = nodes_[instruction->index()];
      node.original = node.current = instruction;
      node.survivor = instruction->index();
    }
    for (size_t d = 0; d < found.duplicates.size(); ++d)
      Note(found.duplicates[d], decisions.each[d]);
    for (Node& node : nodes_) {
      for (const Instruction* operand : node.original->operands()) {
        node.operands.push_back(nodes_[operand->index()].survivor);
      }
    }
  }

  bool Run() && {
    for (const int i : found_.order) Visit(i);
    if (!has_merged_ && barriers_ == 0) return false;
    computation_.set_root(nodes_[nodes_[computation_.root()->index()].survivor].original);
    if (barriers_ > 0) {
      computation_.Reorder(order_);
    } else {
      computation_.Sort();
    }
    return true;
  }

 private:
  struct Node {
    Instruction* original = nullptr;
    // The node that this one is merged into, or itself; and the survivors of its operands.
    int survivor = 0;
    Indices operands;
    bool is_dropped = false;
    const Duplicate* kept = nullptr;

    // The instruction that later users are to read, which may come out of a barrier.
    Instruction* current = nullptr;
    // For a view or tuple: how many barriers there were when `current` was last checked.
    int checked_at = 0;
    // The region of the last barrier that the value went through.
    int last_barrier_region = -1;
  };

  void Note(const Duplicate& duplicate, const MergeDecision& decision) {
    Node& node = nodes_[duplicate.index];
    if (decision.keeps()) {
      node.kept = &duplicate;
      regions_[duplicate.region].push_back(duplicate.index);
      return;
    }
    node.is_dropped = has_merged_ = true;
    if (decision.target != kNoInstruction) node.survivor = nodes_[decision.target].survivor;
  }

  // Whether the instruction is a view or a tuple. A barrier then carries its operands instead.
  bool IsSeenThrough(int i) const {
    const ValueFacts& value = found_.values[i];
    return value.form == Form::kView || (value.is_pure && nodes_[i].original->op() == Op::kTuple);
  }

  // Appends the values behind an instruction's views and tuples that a barrier could carry.
  void AppendInputs(int i, Indices& inputs) const {
    for (const int operand : nodes_[i].operands) {
      if (IsSeenThrough(operand)) {
        AppendInputs(operand, inputs);
      } else if (found_.values[operand].form != Form::kFree &&
                 nodes_[operand].original->shape().type() != ElementType::kToken) {
        inputs.push_back(operand);
      }
    }
  }

  int Number(const Instruction& instruction, int i) {
    numbers_.resize(computation_.size());
    const int own = instruction.index();
    const auto number_of = [this](const Instruction& operand) { return numbers_[operand.index()]; };
    return numbers_[own] =
               found_.values[i].is_pure
                   ? table_.Find(instruction, found_.values[i].operation, 0, number_of, own)
                   : own;
  }

  absl::InlinedVector<Instruction*, 3> CurrentOperands(int i) {
    absl::InlinedVector<Instruction*, 3> operands;
    for (const int operand : nodes_[i].operands) operands.push_back(Current(operand));
    return operands;
  }

  // Returns the instruction that users are to read. A view is cloned if its operand has gone
  // through a barrier since the view was made.
  Instruction* Current(int i) {
    Node& node = nodes_[i];
    if (!IsSeenThrough(i) || node.checked_at == barriers_) return node.current;
    node.checked_at = barriers_;
    const auto operands = CurrentOperands(i);
    if (!std::ranges::equal(operands, node.current->operands())) {
      node.current = computation_.AddClone(*node.original, operands);
      order_.push_back(node.current);
      Number(*node.current, i);
    }
    return node.current;
  }

  // Points the instruction at its current operands. Returns whether plain CSE would then merge it.
  bool Connect(int i) {
    Instruction& instruction = *nodes_[i].original;
    instruction.set_operands(CurrentOperands(i));
    nodes_[i].checked_at = barriers_;
    return Number(instruction, i) != i;
  }

  bool ComesFromBarrier(int i) const {
    const Instruction* value = nodes_[i].original;
    if (value->op() == Op::kGetTupleElement) value = value->operand(0);
    return value->op() == Op::kOptBarrier;
  }

  // Whether XLA would undo the recomputation by other means than CSE. XLA deletes a round trip to
  // the host, and joins contractions that share an operand.
  bool IsExposed(int i, const Indices& inputs) const {
    if (computation_.parent()->is_scheduled()) return false;
    if (nodes_[i].kept->is_bare_reload)
      return nodes_[inputs.front()].current == nodes_[inputs.front()].original;
    const auto is_bare_shared_value = [&](int input) {
      const bool is_behind_barrier =
          nodes_[input].last_barrier_region == nodes_[i].kept->region || ComesFromBarrier(input);
      return found_.values[input].is_shared && nodes_[input].kept == nullptr && !is_behind_barrier;
    };
    return IsContraction(*nodes_[i].original) && std::ranges::any_of(inputs, is_bare_shared_value);
  }

  // Whether the value is in memory throughout, so that a barrier need not carry it.
  bool IsWeight(int i) const {
    const Instruction* value = nodes_[i].original;
    if (value->op() == Op::kGetTupleElement) value = value->operand(0);
    return (value->op() == Op::kParameter || value->op() == Op::kConstant) &&
           !found_.values[i].is_shared;
  }

  // The inputs of one instruction that a barrier must carry. Weights count only if the instruction
  // has no other input.
  Indices InputsToCarry(int i) const {
    Indices inputs;
    AppendInputs(i, inputs);
    const auto is_weight = [this](int input) { return IsWeight(input); };
    if (!std::ranges::all_of(inputs, is_weight)) {
      inputs.erase(std::remove_if(inputs.begin(), inputs.end(), is_weight), inputs.end());
    }
    return inputs;
  }

  // The values that the barrier before instruction `i` carries: the anchor and the inputs of `i`.
  // The first barrier of a region also carries the values that the rest of the region reads from
  // outside.
  Indices ValuesToCarry(int i) {
    const Duplicate& duplicate = *nodes_[i].kept;
    Indices inputs = InputsToCarry(i);
    if (const auto region = regions_.extract(duplicate.region)) {
      for (const int member : region.mapped()) {
        if (found_.position[member] <= found_.position[i]) continue;
        std::ranges::copy_if(InputsToCarry(member), std::back_inserter(inputs), [&](int input) {
          return found_.position[input] < found_.position[i] && nodes_[input].kept == nullptr;
        });
      }
    }
    if (duplicate.anchor != kNoInstruction) inputs.push_back(duplicate.anchor);
    std::ranges::sort(inputs, {}, [this](int input) { return found_.position[input]; });
    inputs.erase(std::unique(inputs.begin(), inputs.end()), inputs.end());
    return inputs;
  }

  void AddBarrier(int i, const Indices& values) {
    const int first_new = computation_.size();
    std::vector<Instruction*> carried;
    for (const int input : values) carried.push_back(nodes_[input].current);
    Instruction* tuple = AddTuple(computation_, carried);
    Instruction* barrier = computation_.Add(Op::kOptBarrier, tuple->shape(), {tuple});
    barrier->set_location(nodes_[i].original->location());
    for (int element = 0; element < std::ssize(values); ++element) {
      nodes_[values[element]].current = AddTupleElement(barrier, element);
      nodes_[values[element]].last_barrier_region = nodes_[i].kept->region;
    }
    for (Instruction* added : computation_.instructions().subspan(first_new))
      order_.push_back(added);
    numbers_.resize(computation_.size());
    std::iota(numbers_.begin() + first_new, numbers_.end(), first_new);
    ++barriers_;
  }

  void Visit(int i) {
    const Node& node = nodes_[i];
    if (node.is_dropped || (node.original == computation_.root() && IsSeenThrough(i))) {
      // The root reads the original values. XLA must see that a loop hands on part of its state
      // unchanged.
      for (int k = 0; k < std::ssize(node.operands); ++k) {
        node.original->set_operand(k, nodes_[node.operands[k]].original);
      }
      numbers_.resize(computation_.size());
      numbers_[i] = i;
    } else if (const bool collides = Connect(i); node.kept != nullptr) {
      Indices inputs;
      AppendInputs(i, inputs);
      if (!inputs.empty() && (collides || IsExposed(i, inputs))) {
        AddBarrier(i, ValuesToCarry(i));
        Connect(i);
      }
    }
    order_.push_back(node.original);
  }

  const Recomputation& found_;
  Computation& computation_;
  std::vector<Node> nodes_;
  // The kept duplicates of each region that has no barrier yet.
  absl::flat_hash_map<int, std::vector<int>> regions_;
  bool has_merged_ = false;
  int barriers_ = 0;

  std::vector<Instruction*> order_;
  NumberTable table_;
  // By index, for new instructions too.
  std::vector<int> numbers_;
};

}  // namespace

bool ApplyDecisions(const Recomputation& recomputation, const MergeDecisions& decisions,
                    Computation& computation) {
  return BarrierWriter(recomputation, decisions, computation).Run();
}

}  // namespace hlokit
