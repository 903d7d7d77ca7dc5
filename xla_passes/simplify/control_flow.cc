#include "xla_passes/simplify/control_flow.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "hlo/eval/interpreter.h"
#include "xla_passes/common/sweep.h"
#include "xla_passes/simplify/constants.h"
#include "xla_passes/simplify/loop_state.h"
#include "xla_passes/simplify/rewriter.h"
#include "xla_passes/simplify/splice.h"

namespace hlokit {
namespace {

constexpr int64_t kBudgetFactor = 32;
constexpr int64_t kBudgetSlack = 100'000;

// The integer and pred scalars that are known: in a value itself, or in each element of a tuple.
using Known = std::vector<std::optional<Literal>>;

bool IsExactScalar(const Shape& shape) { return IsExact(shape.type()) && shape.rank() == 0; }

std::optional<Literal> ScalarConstant(const Instruction& instruction) {
  return IsExactScalar(instruction.shape()) ? KnownValue(instruction) : std::nullopt;
}

Known KnownInState(const Instruction& state) {
  if (!state.shape().is_tuple()) return {ScalarConstant(state)};
  Known known(state.shape().elements().size());
  if (Is(&state, Op::kTuple)) {
    std::ranges::transform(state.operands(), known.begin(),
                           [](const Instruction* element) { return ScalarConstant(*element); });
  }
  return known;
}

std::optional<Literal> EvaluateScalar(const Instruction& instruction, const Known& state,
                                      const Known& values) {
  if (!IsExactScalar(instruction.shape()) || !IsPlain(instruction)) return std::nullopt;
  if (instruction.op() == Op::kParameter) return state.front();
  if (instruction.op() == Op::kGetTupleElement && instruction.operand(0)->op() == Op::kParameter) {
    return state[instruction.integer(Attr::kIndex)];
  }
  if (!IsElementwise(instruction.op())) return ScalarConstant(instruction);
  std::vector<Literal> operands;
  for (const Instruction* operand : instruction.operands()) {
    if (!values[operand->index()]) return std::nullopt;
    operands.push_back(*values[operand->index()]);
  }
  auto result = Evaluate(instruction, operands);
  return result.ok() ? std::optional(std::move(result->front())) : std::nullopt;
}

// What is known of the result of a loop's body or condition.
Known Run(const Computation& computation, const Known& state) {
  Known values;
  for (const Instruction* instruction : computation.instructions()) {
    values.push_back(EvaluateScalar(*instruction, state, values));
  }
  const Instruction& root = *computation.root();
  if (!root.shape().is_tuple()) return {values[root.index()]};
  Known result(root.shape().elements().size());
  if (Is(&root, Op::kTuple)) {
    std::ranges::transform(root.operands(), result.begin(),
                           [&](const Instruction* element) { return values[element->index()]; });
  }
  return result;
}

std::optional<bool> Continues(const Instruction& loop, const Known& state) {
  const std::optional<Literal> result = Run(*loop.callee(Attr::kCondition), state).front();
  return result ? std::optional(result->GetInteger(0) != 0) : std::nullopt;
}

Instruction* SpliceIfPossible(const Instruction& site, const Computation& callee,
                              Instruction* argument) {
  if (!CanSplice(callee)) return nullptr;
  return Splice(site, callee, {&argument, 1}, [](const Instruction&) { return false; });
}

}  // namespace

ControlFlowSimplifier::ControlFlowSimplifier(const Module& module, SideEffects& effects)
    : effects_(effects), remaining_(kBudgetSlack) {
  for (const Computation* computation : module.computations()) {
    remaining_ += kBudgetFactor * computation->size();
  }
}

bool ControlFlowSimplifier::Afford(const Instruction& site) {
  for (const Computation* callee : site.callees()) remaining_ -= callee->size();
  return !is_out_of_budget();
}

Instruction* ControlFlowSimplifier::ResolveConditional(const Instruction& conditional) {
  const std::optional<int64_t> selector = KnownInteger(conditional.operand(0));
  if (!selector || !Afford(conditional)) return nullptr;
  const auto branches = conditional.callees();
  int64_t taken = *selector;
  if (conditional.operand(0)->shape().type() == ElementType::kPred) taken = taken != 0 ? 0 : 1;
  if (taken < 0 || taken >= std::ssize(branches)) taken = std::ssize(branches) - 1;
  return SpliceIfPossible(conditional, *branches[taken], conditional.operand(1 + taken));
}

Instruction* ControlFlowSimplifier::ResolveLoop(const Instruction& loop) {
  if (effects_.Of(*loop.callee(Attr::kCondition)) || !Afford(loop)) return nullptr;
  const Known initial = KnownInState(*loop.operand(0));
  const std::optional<bool> starts = Continues(loop, initial);
  if (!starts) return nullptr;
  if (!*starts) return loop.operand(0);
  const Computation& body = *loop.callee(Attr::kBody);
  if (Continues(loop, Run(body, initial)).value_or(true)) return nullptr;
  return SpliceIfPossible(loop, body, loop.operand(0));
}

bool ControlFlowSimplifier::RemoveBranches(Computation& computation) {
  return Sweep(computation, effects_, [this](Instruction& instruction) -> Instruction* {
    if (Is(&instruction, Op::kConditional)) return ResolveConditional(instruction);
    return Is(&instruction, Op::kWhile) ? ResolveLoop(instruction) : nullptr;
  });
}

bool ControlFlowSimplifier::PruneLoops(Computation& computation) {
  const ElementsRead read = FindElementsRead(computation);
  return Sweep(computation, effects_, [&](Instruction& loop) -> Instruction* {
    if (!Is(&loop, Op::kWhile) || !Afford(loop)) return nullptr;
    return PruneLoopState(loop, read[loop.index()], effects_);
  });
}

}  // namespace hlokit
