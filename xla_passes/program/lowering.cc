#include "xla_passes/program/lowering.h"

#include <algorithm>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "hlo/analysis/leaf_offsets.h"
#include "hlo/analysis/offload.h"
#include "hlo/analysis/roles.h"
#include "support/check.h"
#include "support/status_macros.h"
#include "xla_passes/program/call_contract.h"
#include "xla_passes/program/coalescing.h"
#include "xla_passes/program/program_builder.h"

namespace hlokit {
namespace {

using Step = ProgramStep::Kind;
using Use = KernelArgument::Use;

// The values of one run of a computation, by instruction index.
using Values = std::vector<Arrays>;

Arrays OperandLeaves(const Instruction& instruction, const Values& values) {
  Arrays leaves;
  for (const Instruction* operand : instruction.operands()) {
    leaves.insert(leaves.end(), values[operand->index()].begin(), values[operand->index()].end());
  }
  return leaves;
}

class Lowering {
 public:
  Lowering(const Module& module, ModulePlans plans, const PlanOptions& options)
      : module_(module),
        plans_(std::move(plans)),
        builder_(*module.entry()->root(), std::move(plans_.plans), options) {}

  absl::StatusOr<Program> Run() && {
    const Computation& entry = *module_.entry();
    std::vector<Arrays> arguments;
    Arrays parameters;
    for (const Instruction* parameter : entry.parameters()) {
      arguments.push_back(builder_.NewArrays(*parameter, VirtualBuffer::Kind::kParameter));
      parameters.insert(parameters.end(), arguments.back().begin(), arguments.back().end());
    }
    HLOKIT_ASSIGN_OR_RETURN(Arrays values, LowerComputation(entry, arguments));
    Arrays results = builder_.NewArrays(*entry.root(), VirtualBuffer::Kind::kResult);
    UseDonatedParameters(arguments, results);
    HLOKIT_RETURN_IF_ERROR(MatchLayouts(results, values));
    builder_.CopyAtOnce(results, values, *entry.root());
    return std::move(builder_).Finish(parameters, results);
  }

 private:
  void UseDonatedParameters(std::span<const Arrays> arguments, Arrays& results) {
    const Computation& entry = *module_.entry();
    absl::flat_hash_set<int> donated;
    for (const InputOutputAlias& alias : module_.input_output_aliases()) {
      const LeafRange output = offsets_.At(entry.root()->shape(), alias.output_index);
      const LeafRange input =
          offsets_.At(entry.parameters()[alias.parameter_number]->shape(), alias.parameter_index);
      for (int i = 0; i < std::min(output.count, input.count); ++i) {
        const Array parameter = arguments[alias.parameter_number][input.first + i];
        Array& result = results[output.first + i];
        if (parameter.shape->byte_size() != result.shape->byte_size()) continue;
        if (!donated.insert(parameter.buffer).second) continue;
        builder_.Donate(parameter);
        result.buffer = parameter.buffer;
      }
    }
  }

  absl::StatusOr<Arrays> LowerComputation(const Computation& computation,
                                          std::span<const Arrays> arguments) {
    if (++depth_ > kMaxControlDepth) {
      return computation.root()->Error(absl::StatusCode::kResourceExhausted,
                                       "calls, loops and conditionals nest more than ",
                                       kMaxControlDepth, " deep");
    }
    Values values(computation.size());
    for (const Instruction* instruction : plans_.sequences.at(&computation)) {
      HLOKIT_ASSIGN_OR_RETURN(values[instruction->index()], Lower(*instruction, values, arguments));
      if (++instructions_ + builder_.size() > kMaxProgramSize) {
        return instruction->Error(absl::StatusCode::kResourceExhausted,
                                  "with its calls expanded, the program has over ", kMaxProgramSize,
                                  " steps, buffers and views");
      }
    }
    --depth_;
    return std::move(values[computation.root()->index()]);
  }

  absl::StatusOr<Arrays> Lower(const Instruction& instruction, const Values& values,
                               std::span<const Arrays> arguments) {
    switch (RoleOf(instruction)) {
      case Role::kParameter:
        return arguments[instruction.parameter_number()];
      case Role::kConstant:
        return LowerConstant(instruction);
      case Role::kForward: {
        Arrays leaves = OperandLeaves(instruction, values);
        leaves.resize(instruction.shape().leaf_count());
        return leaves;
      }
      case Role::kElement: {
        const LeafRange range = offsets_.OfElement(instruction);
        const auto* first = values[instruction.operand(0)->index()].begin() + range.first;
        return Arrays(first, first + range.count);
      }
      case Role::kReinterpret:
        return LowerReinterpret(instruction, values[instruction.operand(0)->index()].front());
      case Role::kTransfer:
        return Arrays{Moved(instruction, values[instruction.operand(0)->index()].front())};
      case Role::kCopyStart:
        return LowerCopyStart(instruction, values[instruction.operand(0)->index()]);
      case Role::kToken:
        return builder_.NewArrays(instruction);
      case Role::kCall:
        return LowerCall(instruction, values);
      case Role::kWhile:
        return LowerWhile(instruction, values[instruction.operand(0)->index()]);
      case Role::kConditional:
        return LowerConditional(instruction, values);
      case Role::kZero:
        return LowerZero(instruction);
      case Role::kKernels:
        return builder_.Launch(plans_.plan_of.at(&instruction), instruction,
                               OperandLeaves(instruction, values));
      case Role::kLibraryCall:
      case Role::kRuntimeCall:
        return LowerLibraryCall(instruction, OperandLeaves(instruction, values));
      case Role::kPtxCall:
        return LowerPtxCall(instruction, OperandLeaves(instruction, values));
    }
    FailCheck("not a role");
  }

  Arrays LowerConstant(const Instruction& constant) {
    Arrays arrays;
    for (const Shape* shape : constant.shape().leaves()) {
      arrays.push_back(builder_.ConstantArray(constant, static_cast<int>(arrays.size()), *shape));
    }
    return arrays;
  }

  absl::StatusOr<Arrays> LowerReinterpret(const Instruction& instruction, Array operand) {
    HLOKIT_ASSIGN_OR_RETURN(operand, builder_.InLayout(operand, instruction.operand(0)->shape()));
    return Arrays{{operand.buffer, &instruction.shape()}};
  }

  Array Moved(const Instruction& move, Array operand) {
    return builder_.Place(operand, MoveOf(move) == Move::kToHost, move);
  }

  Arrays LowerCopyStart(const Instruction& start, const Arrays& operand) {
    Arrays arrays = builder_.NewArrays(start);
    std::ranges::copy(operand, std::ranges::copy(operand, arrays.begin()).out);
    if (MoveOf(start) != Move::kNone) arrays.front() = Moved(start, operand.front());
    return arrays;
  }

  Arrays LowerZero(const Instruction& instruction) {
    Arrays arrays = builder_.NewArrays(instruction);
    for (const Array& array : arrays) {
      builder_.AddUses(builder_.AddStep(Step::kZero, instruction), {&array, 1}, Use::kWrite);
    }
    return arrays;
  }

  Arrays LowerLibraryCall(const Instruction& call, const Arrays& operands) {
    Arrays results = builder_.NewArrays(call);
    const int step = builder_.AddStep(Step::kLibraryCall, call);
    builder_.AddUses(step, operands, Use::kRead);
    builder_.AddUses(step, results, Use::kWrite);
    return results;
  }

  // A result that is aliased starts as a copy of its operand, and takes that operand's place too.
  absl::StatusOr<Arrays> LowerPtxCall(const Instruction& call, Arrays operands) {
    HLOKIT_ASSIGN_OR_RETURN(const CallContract contract, ContractOf(call));
    for (size_t i = 0; i < operands.size(); ++i) {
      HLOKIT_ASSIGN_OR_RETURN(operands[i],
                              builder_.InLayout(operands[i], contract.operand_shapes[i]));
    }
    Arrays results = builder_.NewArrays(call);
    std::vector<std::pair<Array, Use>> uses;
    for (const Array& operand : operands) uses.emplace_back(operand, Use::kRead);
    for (size_t i = 0; i < results.size(); ++i) {
      const std::optional<int> aliased = contract.aliased_operands[i];
      if (aliased) {
        builder_.Copy({&results[i], 1}, {&operands[*aliased], 1}, call);
        uses[*aliased] = {results[i], Use::kUpdate};
      }
      if (results[i].shape->is_array()) {
        uses.emplace_back(results[i], aliased ? Use::kUpdate : Use::kWrite);
      }
    }
    const int step = builder_.AddStep(Step::kPtxCall, call);
    for (const auto& [array, use] : uses) builder_.AddUses(step, {&array, 1}, use);
    return results;
  }

  absl::StatusOr<Arrays> LowerCall(const Instruction& call, const Values& values) {
    std::vector<Arrays> arguments;
    for (const Instruction* operand : call.operands()) {
      arguments.push_back(values[operand->index()]);
    }
    return LowerComputation(*call.callee(Attr::kToApply), arguments);
  }

  absl::StatusOr<Arrays> LowerWhile(const Instruction& loop, Arrays initial) {
    Arrays state = builder_.NewArrays(loop);
    HLOKIT_RETURN_IF_ERROR(MatchLayouts(state, initial));
    builder_.Copy(state, initial, loop);
    const int begin = builder_.AddStep(Step::kLoopBegin, loop);
    const auto trips = plans_.trips.find(&loop);
    Arrays predicate;
    if (trips == plans_.trips.end()) {
      HLOKIT_ASSIGN_OR_RETURN(predicate,
                              LowerComputation(*loop.callee(Attr::kCondition), {&state, 1}));
    }
    const int test = builder_.AddStep(Step::kLoopTest, loop);
    if (predicate.empty()) builder_.SetTrips(test, trips->second);
    HLOKIT_ASSIGN_OR_RETURN(Arrays next, LowerComputation(*loop.callee(Attr::kBody), {&state, 1}));
    HLOKIT_RETURN_IF_ERROR(MatchLayouts(state, next));
    builder_.CopyAtOnce(state, next, loop);
    const int end = builder_.AddStep(Step::kLoopEnd, loop);

    // What the body only hands on, such as weights, is read where it already is.
    Arrays carried;
    for (size_t i = 0; i < state.size(); ++i) {
      if (next[i].buffer == state[i].buffer) {
        builder_.Replace(state[i], initial[i]);
        state[i] = initial[i];
      } else {
        carried.push_back(state[i]);
      }
    }
    builder_.AddUses(test, predicate, Use::kRead);
    for (const int step : {begin, test, end}) builder_.AddUses(step, carried, Use::kRead);
    for (const int step : {begin, end}) builder_.AddUses(step, carried, Use::kWrite);
    return state;
  }

  absl::StatusOr<Arrays> LowerConditional(const Instruction& conditional, const Values& values) {
    Arrays results = builder_.NewArrays(conditional);
    int step = builder_.AddStep(Step::kBranchBegin, conditional);
    builder_.AddUses(step, values[conditional.operand(0)->index()], Use::kRead);
    const auto branches = conditional.callees();
    for (int i = 0; i < std::ssize(branches); ++i) {
      const Arrays& argument = values[conditional.operand(i + 1)->index()];
      HLOKIT_ASSIGN_OR_RETURN(Arrays branch, LowerComputation(*branches[i], {&argument, 1}));
      HLOKIT_RETURN_IF_ERROR(MatchLayouts(results, branch));
      builder_.Copy(results, branch, conditional);
      const bool is_last = i + 1 == std::ssize(branches);
      step = builder_.AddStep(is_last ? Step::kBranchEnd : Step::kBranchNext, conditional);
      builder_.AddUses(step, results, Use::kRead);
    }
    builder_.AddUses(step, results, Use::kWrite);
    return results;
  }

  absl::Status MatchLayouts(const Arrays& targets, Arrays& sources) {
    for (size_t i = 0; i < targets.size(); ++i) {
      HLOKIT_ASSIGN_OR_RETURN(sources[i], builder_.InLayout(sources[i], *targets[i].shape));
    }
    return absl::OkStatus();
  }

  const Module& module_;
  ModulePlans plans_;
  ProgramBuilder builder_;
  LeafOffsets offsets_;
  int depth_ = 0;
  int64_t instructions_ = 0;
};

}  // namespace

absl::StatusOr<Program> LowerToProgram(const Module& module, const ProgramOptions& options) {
  HLOKIT_ASSIGN_OR_RETURN(ModulePlans plans, PlanModule(module, options));
  HLOKIT_ASSIGN_OR_RETURN(Program program, Lowering(module, std::move(plans), options.plan).Run());
  CoalesceCopies(program);
  return program;
}

}  // namespace hlokit
