#include "xla_passes/remat/barriers.h"

#include <algorithm>
#include <numeric>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "hlo/ir/module.h"
#include "xla_passes/simplify/sweep.h"

namespace hlokit {
namespace {

using Indices = absl::InlinedVector<int, 3>;

// One sweep in the new order. It numbers instructions as plain CSE would, to see which of the kept
// ones that would merge.
class Rewriting {
 public:
  Rewriting(const Recomputation& found, const Verdicts& verdicts, Computation& computation)
      : found_(found), computation_(computation), nodes_(computation.size()) {
    for (Instruction* instruction : computation.instructions()) {
      Node& node = nodes_[instruction->index()];
      node.original = node.current = instruction;
      node.survivor = instruction->index();
    }
    for (size_t d = 0; d < found.duplicates.size(); ++d)
      Note(found.duplicates[d], verdicts.each[d]);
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
    // The node that stands for it, and those that stand for its operands.
    int survivor = 0;
    Indices operands;
    bool is_dropped = false;
    const Duplicate* kept = nullptr;

    // What readers are to read from now on.
    Instruction* current = nullptr;
    // For a view or tuple: how many barriers there were when `current` was last checked.
    int checked_at = 0;
    // The region of the last barrier that it went through.
    int passed = -1;
  };

  void Note(const Duplicate& duplicate, const Verdict& verdict) {
    Node& node = nodes_[duplicate.index];
    if (verdict.keeps()) {
      node.kept = &duplicate;
      regions_[duplicate.region].push_back(duplicate.index);
      return;
    }
    node.is_dropped = has_merged_ = true;
    if (verdict.target != kNoInstruction) node.survivor = nodes_[verdict.target].survivor;
  }

  // Whether a barrier goes before it rather than after it.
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

  // A view whose operand has since gone through a barrier is made anew.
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

  // Returns whether plain CSE would merge it.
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

  // Whether XLA would undo it by other means than CSE: it deletes a round trip to the host, and
  // joins contractions that share an operand.
  bool IsExposed(int i, const Indices& inputs) const {
    if (computation_.parent()->is_scheduled()) return false;
    if (nodes_[i].kept->is_bare_reload)
      return nodes_[inputs.front()].current == nodes_[inputs.front()].original;
    return IsContraction(*nodes_[i].original) && std::ranges::any_of(inputs, [&](int input) {
             return found_.values[input].is_shared && nodes_[input].kept == nullptr &&
                    nodes_[input].passed != nodes_[i].kept->region && !ComesFromBarrier(input);
           });
  }

  // Whether it is in memory throughout, and no concern of the barrier's.
  bool IsWeight(int i) const {
    const Instruction* value = nodes_[i].original;
    if (value->op() == Op::kGetTupleElement) value = value->operand(0);
    return (value->op() == Op::kParameter || value->op() == Op::kConstant) &&
           !found_.values[i].is_shared;
  }

  // Its inputs, but for the weights if it has others.
  Indices CargoFor(int i) const {
    Indices inputs;
    AppendInputs(i, inputs);
    const auto is_weight = [this](int input) { return IsWeight(input); };
    if (!std::ranges::all_of(inputs, is_weight)) {
      inputs.erase(std::remove_if(inputs.begin(), inputs.end(), is_weight), inputs.end());
    }
    return inputs;
  }

  // What the barrier before `i` carries: its anchor and inputs, and if it is the region's first
  // barrier, what the rest of the region reads from outside.
  Indices Cargo(int i) {
    const Duplicate& duplicate = *nodes_[i].kept;
    Indices inputs = CargoFor(i);
    if (const auto region = regions_.extract(duplicate.region)) {
      for (const int member : region.mapped()) {
        if (found_.place[member] <= found_.place[i]) continue;
        std::ranges::copy_if(CargoFor(member), std::back_inserter(inputs), [&](int input) {
          return found_.place[input] < found_.place[i] && nodes_[input].kept == nullptr;
        });
      }
    }
    if (duplicate.anchor != kNoInstruction) inputs.push_back(duplicate.anchor);
    std::ranges::sort(inputs, {}, [this](int input) { return found_.place[input]; });
    inputs.erase(std::unique(inputs.begin(), inputs.end()), inputs.end());
    return inputs;
  }

  void AddBarrier(int i, const Indices& cargo) {
    const int first_new = computation_.size();
    std::vector<Instruction*> carried;
    for (const int input : cargo) carried.push_back(nodes_[input].current);
    Instruction* tuple = AddTuple(computation_, carried);
    Instruction* barrier = computation_.Add(Op::kOptBarrier, tuple->shape(), {tuple});
    barrier->set_location(nodes_[i].original->location());
    for (int element = 0; element < std::ssize(cargo); ++element) {
      nodes_[cargo[element]].current = AddTupleElement(barrier, element);
      nodes_[cargo[element]].passed = nodes_[i].kept->region;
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
      // A loop's state that is only handed on must be seen to be.
      for (int k = 0; k < std::ssize(node.operands); ++k) {
        node.original->set_operand(k, nodes_[node.operands[k]].original);
      }
      numbers_.resize(computation_.size());
      numbers_[i] = i;
    } else if (const bool collides = Connect(i); node.kept != nullptr) {
      Indices inputs;
      AppendInputs(i, inputs);
      if (!inputs.empty() && (collides || IsExposed(i, inputs))) {
        AddBarrier(i, Cargo(i));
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

bool CarryOut(const Recomputation& recomputation, const Verdicts& verdicts,
              Computation& computation) {
  return Rewriting(recomputation, verdicts, computation).Run();
}

}  // namespace hlokit
