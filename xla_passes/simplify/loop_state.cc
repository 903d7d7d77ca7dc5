#include "xla_passes/simplify/loop_state.h"

#include <algorithm>
#include <array>
#include <span>
#include <string_view>
#include <utility>

#include "absl/strings/match.h"
#include "hlo/builder/tuples.h"
#include "hlo/ir/module.h"
#include "xla_passes/common/sweep.h"
#include "xla_passes/simplify/constants.h"
#include "xla_passes/simplify/rewriter.h"
#include "xla_passes/simplify/splice.h"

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

Instruction* SkipCopy(Instruction* value) {
  return Is(value, Op::kCopy) && value->shape().is_array() ? value->operand(0) : value;
}

const Shape& StateShape(const Computation& computation, int64_t i) {
  return computation.parameters().front()->shape().elements()[i];
}

// An element of the old state.
struct Element {
  Instruction* initial = nullptr;
  bool is_invariant = false;
  // What the new loop starts with: `initial`, or what an invariant one copies or broadcasts.
  Instruction* source = nullptr;
  const Instruction* broadcast = nullptr;
  // The shape that it gets everywhere. Null if each place keeps its own.
  const Shape* shape = nullptr;
  bool is_kept = false;
  int64_t new_index = 0;

  bool IsConstant() const {
    return is_invariant && LiteralOf(*source) != nullptr && source->shape().rank() == 0;
  }
  Shape ShapeFor(const Shape& declared) const { return shape != nullptr ? *shape : declared; }
};

class Pruner {
 public:
  Pruner(const Instruction& loop, SideEffects& effects)
      : loop_(loop),
        body_(*loop.callee(Attr::kBody)),
        condition_(*loop.callee(Attr::kCondition)),
        effects_(effects) {
    for (int i = 0; i < width(); ++i) elements_.push_back(Describe(i));
  }

  Instruction* Run(const std::vector<bool>& is_read) {
    for (int i = 0; i < width(); ++i) {
      if (is_read[i] && !elements_[i].is_invariant) Keep(i);
    }
    Need(*condition_.root());
    for (const Computation* computation : {&condition_, &body_}) {
      for (const Instruction* instruction : computation->instructions()) {
        if (effects_.Of(*instruction)) Need(*instruction);
      }
    }
    Propagate();
    for (int i = 0; i < width(); ++i) {
      if (Changes(i) || (is_read[i] && elements_[i].is_invariant)) return Rebuild();
    }
    return nullptr;
  }

 private:
  int width() const { return loop_.operand(0)->operand_count(); }

  std::array<const Shape*, 5> DeclaredShapes(int i) const {
    return {&loop_.operand(0)->operand(i)->shape(), &loop_.shape().elements()[i],
            &StateShape(condition_, i), &StateShape(body_, i), &body_.root()->operand(i)->shape()};
  }

  Element Describe(int i) const {
    Element element = {.initial = loop_.operand(0)->operand(i),
                       .is_invariant = StateIndexOf(*SkipCopy(body_.root()->operand(i))) == i};
    element.source = element.initial;
    const auto is_plain = [](const Shape* shape) {
      return shape->is_array() && IsPlainShape(*shape);
    };
    if (!std::ranges::all_of(DeclaredShapes(i), is_plain)) return element;
    if (element.is_invariant) {
      element.source = SkipCopy(element.initial);
      if (Is(element.source, Op::kBroadcast)) {
        element.broadcast = element.source;
        element.source = element.source->operand(0);
      }
    }
    element.shape = element.is_invariant ? &element.source->shape() : &StateShape(body_, i);
    return element;
  }

  bool Changes(int i) const {
    const Element& element = elements_[i];
    const auto differs = [&](const Shape* shape) { return element.ShapeFor(*shape) != *shape; };
    return !element.is_kept || std::ranges::any_of(DeclaredShapes(i), differs);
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
    elements_[i].is_kept = true;
    if (!elements_[i].is_invariant) Need(*body_.root()->operand(i));
  }

  void Propagate() {
    while (!pending_.empty()) {
      const Instruction& instruction = *pending_.back();
      pending_.pop_back();
      if (const int64_t i = StateIndexOf(instruction); i < 0) {
        for (const Instruction* operand : instruction.operands()) Need(*operand);
      } else if (!elements_[i].IsConstant()) {
        Keep(i);
      }
    }
  }

  Shape Narrow(const Shape& state) const {
    std::vector<Shape> shapes;
    for (int i = 0; i < width(); ++i) {
      if (elements_[i].is_kept) shapes.push_back(elements_[i].ShapeFor(state.elements()[i]));
    }
    return Shape::Tuple(std::move(shapes));
  }

  // The old value of an element, from the new state.
  static Instruction* Read(const Element& element, Instruction* state) {
    Computation& into = *state->parent();
    Instruction* source = element.is_kept ? AddTupleElement(state, element.new_index)
                                          : into.AddClone(*element.source, {});
    return element.broadcast != nullptr ? into.AddClone(*element.broadcast, {&source, 1}) : source;
  }

  // What is needed of the body or the condition, on the new state.
  Computation* Narrow(const Computation& original) {
    Computation& narrow = *original.parent()->AddComputation(original.name());
    narrow.set_location(original.location());
    Instruction* state = narrow.AddParameter(Narrow(original.parameters()[0]->shape()), "state");
    std::vector<Instruction*> copies(original.size());
    const std::vector<bool>& needed = NeededIn(original);
    for (const Instruction* instruction : original.instructions()) {
      if (!needed[instruction->index()]) continue;
      if (const int64_t i = StateIndexOf(*instruction); i >= 0) {
        copies[instruction->index()] = InLayoutOf(instruction->shape(), Read(elements_[i], state));
        continue;
      }
      std::vector<Instruction*> operands;
      for (const Instruction* old : instruction->operands()) {
        operands.push_back(copies[old->index()]);
      }
      copies[instruction->index()] = narrow.AddClone(*instruction, operands);
    }
    narrow.set_root(&original == &body_ ? NextState(copies, state)
                                        : copies[original.root()->index()]);
    return &narrow;
  }

  Instruction* NextState(std::span<Instruction* const> copies, Instruction* state) const {
    std::vector<Instruction*> next;
    for (int i = 0; i < width(); ++i) {
      const Element& element = elements_[i];
      if (!element.is_kept) continue;
      Instruction* value = element.is_invariant ? AddTupleElement(state, element.new_index)
                                                : copies[body_.root()->operand(i)->index()];
      next.push_back(InLayoutOf(element.ShapeFor(value->shape()), value));
    }
    return AddTuple(*state->parent(), next);
  }

  Instruction* Rebuild() {
    std::vector<Instruction*> sources;
    for (Element& element : elements_) {
      if (!element.is_kept) continue;
      element.new_index = std::ssize(sources);
      sources.push_back(InLayoutOf(element.ShapeFor(element.source->shape()), element.source));
    }
    Computation& computation = *loop_.parent();
    Instruction* initial = AddTuple(computation, sources);
    Instruction* narrow = computation.AddClone(loop_, {&initial, 1});
    narrow->set_shape(Narrow(loop_.shape()));
    narrow->Set(Attr::kCondition, Narrow(condition_)).Set(Attr::kBody, Narrow(body_));

    std::vector<Instruction*> results;
    for (int i = 0; const Element& element : elements_) {
      const bool changes = element.is_kept && !element.is_invariant;
      Instruction* result = changes ? AddTupleElement(narrow, element.new_index) : element.initial;
      results.push_back(InLayoutOf(loop_.shape().elements()[i++], result));
    }
    return AddTuple(computation, results);
  }

  const Instruction& loop_;
  const Computation& body_;
  const Computation& condition_;
  SideEffects& effects_;
  std::vector<Element> elements_;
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
