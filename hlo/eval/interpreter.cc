#include "hlo/eval/interpreter.h"

#include <algorithm>
#include <cstddef>
#include <optional>
#include <utility>

#include "absl/container/node_hash_map.h"
#include "absl/status/status.h"
#include "hlo/eval/data_movement.h"
#include "hlo/eval/operation.h"
#include "hlo/eval/scalar_computation.h"
#include "hlo/eval/supported.h"
#include "hlo/eval/value.h"
#include "hlo/ir/attribute.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/op.h"
#include "hlo/ir/shape.h"
#include "support/loop_limit.h"
#include "support/status_macros.h"

namespace hlokit {
namespace eval {
namespace {

// Calls nest on the heap, without limit. Only a reducer that has no flat form takes stack.
constexpr int kMaxNestedReducers = 64;

// Cuts `leaves` into one value for each of `owners`.
absl::StatusOr<std::vector<Value>> Distribute(std::span<const Literal> leaves,
                                              std::span<Instruction* const> owners) {
  size_t needed = 0;
  for (const Instruction* owner : owners) needed += owner->shape().leaf_count();
  if (needed != leaves.size()) {
    return Invalid("expected ", needed, " arguments, found ", leaves.size());
  }
  std::vector<Value> values;
  size_t next = 0;
  for (const Instruction* owner : owners) {
    Value& value = values.emplace_back();
    for (const Shape* shape : owner->shape().leaves()) {
      if (!leaves[next].shape().EqualsIgnoringLayout(*shape)) {
        return owner->Error(absl::StatusCode::kInvalidArgument, "argument ", next, " must be ",
                            shape->ToStringWithoutLayout(), ", found ",
                            leaves[next].shape().ToStringWithoutLayout());
      }
      value.emplace_back(&leaves[next++]);
    }
  }
  return values;
}

std::vector<Literal> ToLiterals(Value value, const Shape& shape) {
  std::vector<Literal> literals;
  for (const Shape* leaf : shape.leaves()) {
    Literal literal = std::move(value[literals.size()]).Take();
    literals.push_back(literal.shape() == *leaf ? std::move(literal) : Reshape(literal, *leaf));
  }
  return literals;
}

// A computation that is being executed.
class Frame {
 public:
  Frame(const Computation& computation, std::vector<Value> arguments)
      : computation_(&computation),
        arguments_(std::move(arguments)),
        values_(computation.size()),
        uses_left_(computation.size()) {
    for (const Instruction* instruction : computation.instructions()) {
      for (const Instruction* operand : instruction->operands()) ++uses_left_[operand->index()];
    }
    ++uses_left_[computation.root()->index()];
  }

  bool done() const { return next_ == computation_->size(); }
  const Instruction& current() const { return *computation_->instructions()[next_]; }

  // What the current instruction reads. A parameter reads its argument.
  std::vector<Value> TakeOperands() {
    std::vector<Value> operands;
    if (current().op() == Op::kParameter) {
      operands.push_back(std::move(arguments_[current().parameter_number()]));
    }
    for (const Instruction* operand : current().operands()) operands.push_back(Use(*operand));
    return operands;
  }

  // Records the current instruction's value, and moves on to the next.
  void Advance(Value value) {
    if (uses_left_[next_] > 0) values_[next_] = std::move(value);
    ++next_;
  }

  Value TakeResult() { return Use(*computation_->root()); }

 private:
  Value Use(const Instruction& instruction) {
    Value& value = values_[instruction.index()];
    return --uses_left_[instruction.index()] == 0 ? std::exchange(value, {}) : value;
  }

  const Computation* computation_;
  std::vector<Value> arguments_;
  std::vector<Value> values_;
  std::vector<int> uses_left_;
  int next_ = 0;
};

// A call, fusion, conditional or while that waits for one of its computations.
struct Activation {
  const Instruction* caller;
  Frame frame;
  // While a loop's condition runs: what the body or the loop's users get next.
  std::optional<Value> loop_state;
  int64_t iterations = 0;
  Stopwatch since_start;
};

// An index that names no branch takes the last one.
size_t ChosenBranch(const Literal& selector, size_t branches) {
  const int64_t value = selector.GetInteger(0);
  if (selector.type() == ElementType::kPred) return value != 0 ? 0 : 1;
  return std::min(static_cast<size_t>(value), branches - 1);
}

std::vector<Value> OneArgument(Value value) {
  std::vector<Value> arguments;
  arguments.push_back(std::move(value));
  return arguments;
}

Activation TestLoop(const Instruction& loop, Value state, int64_t iterations,
                    Stopwatch since_start) {
  Frame condition(*loop.callee(Attr::kCondition), OneArgument(state));
  return {&loop, std::move(condition), std::move(state), iterations, since_start};
}

// Needs: IsControlFlow(caller.op()).
Activation Enter(const Instruction& caller, std::vector<Value> operands) {
  if (caller.op() == Op::kWhile) return TestLoop(caller, std::move(operands[0]), 0, {});
  const auto callees = caller.callees();
  if (caller.op() != Op::kConditional) return {&caller, Frame(*callees[0], std::move(operands))};
  const size_t branch = ChosenBranch(*operands[0][0], callees.size());
  return {&caller, Frame(*callees[branch], OneArgument(std::move(operands[branch + 1])))};
}

// One run of a module.
class Machine final : public Context {
 public:
  explicit Machine(const InterpretOptions& options) : options_(options) {}

  absl::StatusOr<std::vector<Literal>> Call(const Computation& computation,
                                            std::span<const Literal> arguments) {
    HLOKIT_ASSIGN_OR_RETURN(std::vector<Value> values,
                            Distribute(arguments, computation.parameters()));
    HLOKIT_ASSIGN_OR_RETURN(Value result, Run({nullptr, Frame(computation, std::move(values))}));
    return ToLiterals(std::move(result), computation.root()->shape());
  }

  absl::StatusOr<Value> Run(Activation first) {
    std::vector<Activation> stack;
    stack.push_back(std::move(first));
    while (true) {
      Frame& frame = stack.back().frame;
      if (frame.done()) {
        HLOKIT_ASSIGN_OR_RETURN(std::optional<Value> result, Return(stack.back()));
        if (!result) continue;
        stack.pop_back();
        if (stack.empty()) return *std::move(result);
        stack.back().frame.Advance(*std::move(result));
      } else if (IsControlFlow(frame.current().op())) {
        stack.push_back(Enter(frame.current(), frame.TakeOperands()));
      } else {
        HLOKIT_ASSIGN_OR_RETURN(Value value, Apply(frame.current(), frame.TakeOperands(), *this));
        frame.Advance(std::move(value));
      }
    }
  }

  ScalarComputation& Prepare(const Computation& computation) override {
    const auto interpret = [this, &computation](std::span<const Literal> arguments) {
      return CallNested(computation, arguments);
    };
    return scalar_computations_.try_emplace(&computation, computation, interpret).first->second;
  }

  absl::StatusOr<std::vector<Literal>> CallNested(const Computation& computation,
                                                  std::span<const Literal> arguments) override {
    if (nested_reducers_ == kMaxNestedReducers) {
      return computation.root()->Error(absl::StatusCode::kResourceExhausted,
                                       "reducers are nested more than ", kMaxNestedReducers,
                                       " deep");
    }
    ++nested_reducers_;
    absl::StatusOr<std::vector<Literal>> results = Call(computation, arguments);
    --nested_reducers_;
    return results;
  }

  RoundingTrial& rounding() override { return rounding_; }

  uint64_t NextDraw() override { return draws_++; }

 private:
  // The caller's value, now that the frame is done; or nothing, if a loop goes on in a new frame.
  absl::StatusOr<std::optional<Value>> Return(Activation& activation) const {
    Value result = activation.frame.TakeResult();
    const Instruction* loop = activation.caller;
    if (loop == nullptr || loop->op() != Op::kWhile) return result;
    if (!activation.loop_state) {
      activation =
          TestLoop(*loop, std::move(result), activation.iterations + 1, activation.since_start);
      return std::nullopt;
    }
    Value state = *std::exchange(activation.loop_state, std::nullopt);
    if (result[0]->GetInteger(0) == 0) return state;
    const LoopLimit limit = {options_.max_loop_iterations, options_.max_loop_time};
    if (const auto objection = limit.Objection(activation.iterations, activation.since_start)) {
      return loop->Error(absl::StatusCode::kResourceExhausted, "the loop ", loop->name(), " ",
                         *objection);
    }
    activation.frame = Frame(*loop->callee(Attr::kBody), OneArgument(std::move(state)));
    return std::nullopt;
  }

  InterpretOptions options_;
  absl::node_hash_map<const Computation*, ScalarComputation> scalar_computations_;
  uint64_t draws_ = 0;
  RoundingTrial rounding_{options_.rounding_trial};
  int nested_reducers_ = 0;
};

}  // namespace
}  // namespace eval

absl::StatusOr<std::vector<Literal>> Interpret(const Module& module,
                                               std::span<const Literal> arguments,
                                               const InterpretOptions& options) {
  HLOKIT_RETURN_IF_ERROR(eval::CheckSupported(*module.entry()));
  return eval::Machine(options).Call(*module.entry(), arguments);
}

absl::StatusOr<std::vector<Literal>> Evaluate(const Instruction& instruction,
                                              std::span<const Literal> operands,
                                              const InterpretOptions& options) {
  HLOKIT_RETURN_IF_ERROR(eval::CheckSupported(instruction));
  if (instruction.op() == Op::kParameter || instruction.MayHaveSideEffects()) {
    return instruction.Error(absl::StatusCode::kInvalidArgument, instruction.name(),
                             " is not a function of its operands alone");
  }
  HLOKIT_ASSIGN_OR_RETURN(std::vector<eval::Value> values,
                          eval::Distribute(operands, instruction.operands()));
  eval::Machine machine(options);
  HLOKIT_ASSIGN_OR_RETURN(eval::Value result,
                          eval::IsControlFlow(instruction.op())
                              ? machine.Run(eval::Enter(instruction, std::move(values)))
                              : eval::Apply(instruction, std::move(values), machine));
  return eval::ToLiterals(std::move(result), instruction.shape());
}

}  // namespace hlokit
