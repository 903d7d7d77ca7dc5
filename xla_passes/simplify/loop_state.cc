#include "xla_passes/simplify/loop_state.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "hlo/ir/module.h"
#include "xla_passes/simplify/constants.h"
#include "xla_passes/simplify/rewriter.h"
#include "xla_passes/simplify/splice.h"
#include "xla_passes/simplify/sweep.h"

namespace hlokit {
namespace {

// Which element of the state `instruction` takes, or -1.
int64_t StateIndexOf(const Instruction& instruction) {
  const bool reads_state =
      instruction.op() == Op::kGetTupleElement && instruction.operand(0)->op() == Op::kParameter;
  return reads_state ? instruction.integer(Attr::kIndex) : -1;
}

// Whether the state can be renumbered: it is only ever taken apart, and nothing is ordered.
bool ReadsOnlyElements(const Computation& computation) {
  const Instruction* state = computation.parameters().front();
  const auto is_simple = [state](const Instruction* instruction) {
    if (!instruction->predecessors().empty()) return false;
    if (std::ranges::count(instruction->operands(), state) == 0) return true;
    return instruction->op() == Op::kGetTupleElement && !instruction->IsOpaque() &&
           instruction->Find(Attr::kSharding) == nullptr;
  };
  return CanSplice(computation) && std::ranges::all_of(computation.instructions(), is_simple);
}

bool CanPrune(const Instruction& loop) {
  const Computation& body = *loop.callee(Attr::kBody);
  // A backend config may name elements of the state by number.
  const std::string_view config = loop.text(Attr::kBackendConfig);
  return !absl::StrContains(config, "index") && !absl::StrContains(config, "indices") &&
         Is(loop.operand(0), Op::kTuple) && Is(body.root(), Op::kTuple) &&
         ReadsOnlyElements(body) && ReadsOnlyElements(*loop.callee(Attr::kCondition));
}

class Pruner {
 public:
  Pruner(const Instruction& loop, SideEffects& effects)
      : loop_(loop),
        body_(*loop.callee(Attr::kBody)),
        condition_(*loop.callee(Attr::kCondition)),
        effects_(effects),
        is_kept_(loop.shape().elements().size()) {}

  Instruction* Run(const std::vector<bool>& is_read) {
    bool is_gain = false;
    for (int i = 0; i < width(); ++i) {
      if (is_read[i] && !IsInvariant(i)) Keep(i);
      is_gain |= is_read[i] && IsInvariant(i);
    }
    Need(*condition_.root());
    for (const Computation* computation : {&condition_, &body_}) {
      for (const Instruction* instruction : computation->instructions()) {
        if (effects_.Of(*instruction)) Need(*instruction);
      }
    }
    Propagate();
    if (!is_gain && std::ranges::count(is_kept_, false) == 0) return nullptr;
    return Rebuild();
  }

 private:
  int width() const { return static_cast<int>(is_kept_.size()); }
  Instruction* Initial(int64_t i) const { return loop_.operand(0)->operand(i); }
  bool IsInvariant(int64_t i) const { return StateIndexOf(*body_.root()->operand(i)) == i; }

  // Whether the element is always one constant scalar, or a broadcast of it.
  bool IsConstant(int64_t i) const {
    const Instruction* scalar = ScalarUnder(Initial(i));
    return IsInvariant(i) && scalar != nullptr && LiteralOf(*scalar) != nullptr;
  }

  std::vector<bool>& NeededIn(const Computation& computation) {
    std::vector<bool>& needed = &computation == &body_ ? needed_in_body_ : needed_in_condition_;
    needed.resize(computation.size());
    return needed;
  }

  void Need(const Instruction& instruction) {
    std::vector<bool>& needed = NeededIn(*instruction.parent());
    if (needed[instruction.index()]) return;
    needed[instruction.index()] = true;
    pending_.push_back(&instruction);
  }

  void Keep(int64_t i) {
    is_kept_[i] = true;
    Need(*body_.root()->operand(i));
  }

  void Propagate() {
    while (!pending_.empty()) {
      const Instruction& instruction = *pending_.back();
      pending_.pop_back();
      if (const int64_t i = StateIndexOf(instruction); i < 0) {
        for (const Instruction* operand : instruction.operands()) Need(*operand);
      } else if (!IsConstant(i)) {
        Keep(i);
      }
    }
  }

  std::vector<Instruction*> KeptOf(std::span<Instruction* const> elements) const {
    std::vector<Instruction*> kept;
    for (int i = 0; i < width(); ++i) {
      if (is_kept_[i]) kept.push_back(elements[i]);
    }
    return kept;
  }

  Instruction* ReadElement(int64_t i, Instruction* state) const {
    if (is_kept_[i]) return AddTupleElement(state, new_index_[i]);
    Computation& into = *state->parent();
    Instruction* scalar = into.AddClone(*ScalarUnder(Initial(i)), {});
    return Initial(i)->op() == Op::kBroadcast ? into.AddClone(*Initial(i), {&scalar, 1}) : scalar;
  }

  // What is needed of the body or the condition, on the new state.
  Computation* Narrow(const Computation& original) {
    std::vector<Shape> shapes;
    for (int i = 0; i < width(); ++i) {
      if (is_kept_[i]) shapes.push_back(original.parameters().front()->shape().elements()[i]);
    }
    Computation& narrow = *original.parent()->AddComputation(original.name());
    narrow.set_location(original.location());
    Instruction* state = narrow.AddParameter(Shape::Tuple(std::move(shapes)), "state");
    std::vector<Instruction*> copies(original.size());
    const auto copies_of = [&](std::span<Instruction* const> instructions) {
      std::vector<Instruction*> found;
      for (const Instruction* member : instructions) found.push_back(copies[member->index()]);
      return found;
    };
    const std::vector<bool>& needed = NeededIn(original);
    for (const Instruction* instruction : original.instructions()) {
      if (!needed[instruction->index()]) continue;
      const int64_t i = StateIndexOf(*instruction);
      copies[instruction->index()] =
          i >= 0 ? InLayoutOf(instruction->shape(), ReadElement(i, state))
                 : narrow.AddClone(*instruction, copies_of(instruction->operands()));
    }
    const Instruction& root = *original.root();
    narrow.set_root(&original == &body_ ? AddTuple(narrow, KeptOf(copies_of(root.operands())))
                                        : copies[root.index()]);
    return &narrow;
  }

  Instruction* Rebuild() {
    std::vector<Shape> shapes;
    for (int i = 0; i < width(); ++i) {
      new_index_.push_back(std::ssize(shapes));
      if (is_kept_[i]) shapes.push_back(loop_.shape().elements()[i]);
    }
    Computation& computation = *loop_.parent();
    Instruction* initial = AddTuple(computation, KeptOf(loop_.operand(0)->operands()));
    Instruction* narrow = computation.AddClone(loop_, {&initial, 1});
    narrow->set_shape(Shape::Tuple(std::move(shapes)));
    narrow->Set(Attr::kCondition, Narrow(condition_)).Set(Attr::kBody, Narrow(body_));

    std::vector<Instruction*> results;
    for (int i = 0; i < width(); ++i) {
      Instruction* result =
          is_kept_[i] && !IsInvariant(i) ? AddTupleElement(narrow, new_index_[i]) : Initial(i);
      results.push_back(InLayoutOf(loop_.shape().elements()[i], result));
    }
    return AddTuple(computation, results);
  }

  const Instruction& loop_;
  const Computation& body_;
  const Computation& condition_;
  SideEffects& effects_;
  // By element of the old state.
  std::vector<bool> is_kept_;
  std::vector<int64_t> new_index_;
  // By instruction index.
  std::vector<bool> needed_in_body_;
  std::vector<bool> needed_in_condition_;
  std::vector<const Instruction*> pending_;
};

}  // namespace

ElementsRead FindElementsRead(const Computation& computation) {
  ElementsRead read(computation.size());
  const auto read_whole = [&read](const Instruction& value) {
    std::vector<bool>& elements = read[value.index()];
    elements.assign(elements.size(), true);
  };
  for (const Instruction* instruction : computation.instructions()) {
    if (instruction->op() == Op::kWhile) {
      read[instruction->index()].resize(instruction->shape().elements().size());
    }
    for (const Instruction* operand : instruction->operands()) {
      if (operand->op() != Op::kWhile) continue;
      if (instruction->op() == Op::kGetTupleElement) {
        read[operand->index()][instruction->integer(Attr::kIndex)] = true;
      } else {
        read_whole(*operand);
      }
    }
  }
  read_whole(*computation.root());
  return read;
}

Instruction* PruneLoopState(const Instruction& loop, const std::vector<bool>& is_read,
                            SideEffects& effects) {
  return CanPrune(loop) ? Pruner(loop, effects).Run(is_read) : nullptr;
}

}  // namespace hlokit
