#include "xla_passes/expand/draw_counter.h"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "xla_passes/expand/expansions.h"
#include "xla_passes/expand/structure.h"

namespace hlokit::expand {
namespace {

using ComputationSet = absl::flat_hash_set<const Computation*>;

bool CallsAny(const Instruction& instruction, const ComputationSet& computations) {
  return std::ranges::any_of(instruction.callees(), [&](const Computation* callee) {
    return computations.contains(callee);
  });
}

bool CanPassCount(const Instruction& caller) {
  const Op op = caller.op();
  return op == Op::kCall || op == Op::kFusion || op == Op::kWhile || op == Op::kConditional;
}

// Builds the counterparts of callers. Each yields a tuple that starts with (result, new count).
class CountingCalls {
 public:
  explicit CountingCalls(const ComputationSet& counting) : counting_(counting) {}

  Value Like(const Instruction& caller, Value count) const {
    const Values operands = ValuesOf(caller.operands());
    if (caller.op() == Op::kWhile) return Loop(caller, operands[0], count);
    if (caller.op() == Op::kConditional) return Conditional(caller, operands, count);
    return Run(caller.callees()[0], operands, count);
  }

 private:
  Value Run(Computation* callee, Values arguments, Value count) const {
    if (!counting_.contains(callee)) return Tuple({Call(callee, arguments), count});
    arguments.push_back(count);
    return Call(callee, arguments);
  }

  // A condition cannot hand a count on, so it runs before the loop and at the end of the body.
  Value Loop(const Instruction& loop, Value initial, Value count) const {
    const auto tested = [&](Value state, Value before) {
      const Values test = Elements(Run(loop.callee(Attr::kCondition), {state}, before));
      return Values{state, test[1], test[0]};
    };
    return While(tested(initial, count), [&](const Values& state) {
      const Values next = Elements(Run(loop.callee(Attr::kBody), {state[0]}, state[1]));
      return tested(next[0], next[1]);
    });
  }

  Value Conditional(const Instruction& conditional, Values operands, Value count) const {
    std::vector<Computation*> branches;
    for (Computation* branch : conditional.callees()) {
      Value& argument = operands[branches.size() + 1];
      argument = Tuple({argument, count});
      branches.push_back(Define(*branch, "counting", {argument.shape()}, [&](const Values& in) {
        const Values parts = Elements(in[0]);
        return Run(branch, {parts[0]}, parts[1]);
      }));
    }
    if (operands[0].type() != ElementType::kPred) {
      return Emit(count.computation(), Op::kConditional, operands,
                  {{Attr::kBranchComputations, branches}});
    }
    return Emit(count.computation(), Op::kConditional, operands,
                {{Attr::kTrueComputation, branches[0]}, {Attr::kFalseComputation, branches[1]}});
  }

  const ComputationSet& counting_;
};

// The count is `base + since`. The sum is left to the kernel that reads it, which saves a launch.
struct Count {
  Value Total() const { return since == 0 ? base : base + since; }

  Value base;
  int64_t since = 0;
};

void ExpandOneDraw(Instruction& draw, Count count) {
  Values operands = ValuesOf(draw.operands());
  operands.push_back(count.base);
  Replace(draw, operands,
          [&](const Values& in) { return ExpandDraw(draw, in, in.back() + count.since); });
}

// Returns the count after the call.
Value PassCount(Instruction& caller, Value count, const ComputationSet& counting) {
  Computation& computation = *caller.parent();
  const int first_new = computation.size();
  const Value results = CountingCalls(counting).Like(caller, count);
  if (const AttrValue* predecessors = caller.Find(Attr::kControlPredecessors)) {
    for (Instruction* added : computation.instructions().subspan(first_new)) {
      added->Set(Attr::kControlPredecessors, *predecessors);
    }
  }
  caller.Become(Op::kGetTupleElement, InstructionsOf({results})).Set(Attr::kIndex, int64_t{0});
  return Element(results, 1);
}

void CountDraws(Computation& computation, const ComputationSet& counting) {
  const Values originals = ValuesOf(computation.instructions());
  const bool is_entry = !counting.contains(&computation);
  Count count = {is_entry
                     ? Splat(computation, ElementType::kU64, 0)
                     : Value(computation.AddParameter(Shape::Scalar(ElementType::kU64), "draws"))};
  for (const Value original : originals) {
    Instruction& instruction = *original.instruction();
    if (CanExpandDraw(instruction)) {
      ExpandOneDraw(instruction, count);
      ++count.since;
    } else if (CallsAny(instruction, counting)) {
      count = {PassCount(instruction, count.Total(), counting)};
    }
  }
  if (!is_entry) {
    computation.set_root(Tuple({Value(computation.root()), count.Total()}).instruction());
  }
  computation.Sort();
}

}  // namespace

bool ExpandDraws(Module& module) {
  std::vector<Computation*> drawing;
  ComputationSet counting;
  for (Computation* computation : module.CalleesFirst()) {
    bool draws = false;
    for (const Instruction* instruction : computation->instructions()) {
      const bool callee_draws = CallsAny(*instruction, counting);
      if (callee_draws && !CanPassCount(*instruction)) return false;
      draws |= callee_draws || CanExpandDraw(*instruction);
    }
    if (!draws) continue;
    drawing.push_back(computation);
    if (computation != module.entry()) counting.insert(computation);
  }
  for (Computation* computation : drawing) CountDraws(*computation, counting);
  return !drawing.empty();
}

}  // namespace hlokit::expand
