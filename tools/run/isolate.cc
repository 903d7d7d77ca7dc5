#include "tools/run/isolate.h"

#include <array>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "hlo/analysis/leaf_offsets.h"
#include "hlo/analysis/roles.h"
#include "hlo/eval/interpreter.h"
#include "support/status_macros.h"
#include "tools/common/extract.h"
#include "tools/run/sensitivity.h"

namespace hlokit {
namespace {

// The leaves of a value. Tuples share them.
using Value = std::vector<std::shared_ptr<const Literal>>;

// Ends the walk at the first difference.
constexpr absl::StatusCode kDiffers = absl::StatusCode::kDataLoss;

Value Share(std::vector<Literal> literals) {
  Value value;
  for (Literal& literal : literals) value.push_back(std::make_shared<Literal>(std::move(literal)));
  return value;
}

Value Join(std::span<const Value> values) {
  Value joined;
  for (const Value& value : values) joined.insert(joined.end(), value.begin(), value.end());
  return joined;
}

// For each instruction, its last user; the root has none.
std::vector<const Instruction*> LastUsers(const Computation& computation) {
  std::vector<const Instruction*> users(computation.size());
  for (const Instruction* instruction : computation.instructions()) {
    for (const Instruction* operand : instruction->operands()) {
      users[operand->index()] = instruction;
    }
  }
  users[computation.root()->index()] = nullptr;
  return users;
}

class Walk {
 public:
  Walk(const ModuleLoader& load, const Tolerance& tolerance, bool excuses_rounding)
      : load_(load), tolerance_(tolerance), excuses_rounding_(excuses_rounding) {}

  absl::StatusOr<Value> Run(const Computation& computation, std::span<const Value> arguments) {
    const std::vector<bool> needed = computation.LiveInstructions();
    const std::vector<const Instruction*> last_users = LastUsers(computation);
    std::vector<Value> values(computation.size());
    for (const Instruction* instruction : computation.instructions()) {
      if (!needed[instruction->index()]) continue;
      std::vector<Value> operands;
      for (const Instruction* operand : instruction->operands()) {
        operands.push_back(values[operand->index()]);
      }
      for (const Instruction* operand : instruction->operands()) {
        if (last_users[operand->index()] == instruction) values[operand->index()].clear();
      }
      HLOKIT_ASSIGN_OR_RETURN(values[instruction->index()], Run(*instruction, operands, arguments));
    }
    return std::move(values[computation.root()->index()]);
  }

 private:
  struct Alone {
    std::unique_ptr<Module> module;
    // Null unless it launches kernels.
    std::unique_ptr<LoadedExecutable> loaded;
  };

  absl::StatusOr<Value> Run(const Instruction& instruction, std::span<const Value> operands,
                            std::span<const Value> arguments) {
    switch (RoleOf(instruction)) {
      case Role::kParameter:
        return arguments[instruction.parameter_number()];
      case Role::kForward:
      case Role::kTransfer: {
        Value value = Join(operands);
        value.resize(instruction.shape().leaf_count());
        return value;
      }
      case Role::kElement: {
        const auto [first, count] = offsets_.OfElement(instruction);
        return Value(operands[0].begin() + first, operands[0].begin() + first + count);
      }
      case Role::kCall:
        return Run(*instruction.callee(Attr::kToApply), operands);
      case Role::kWhile:
        return RunLoop(instruction, operands[0]);
      case Role::kConditional:
        return RunBranch(instruction, operands);
      default:
        return RunAlone(instruction, operands);
    }
  }

  absl::StatusOr<Value> RunLoop(const Instruction& loop, Value state) {
    while (true) {
      HLOKIT_ASSIGN_OR_RETURN(const Value again, Run(*loop.callee(Attr::kCondition), {&state, 1}));
      if (again[0]->GetInteger(0) == 0) return state;
      HLOKIT_ASSIGN_OR_RETURN(state, Run(*loop.callee(Attr::kBody), {&state, 1}));
    }
  }

  absl::StatusOr<Value> RunBranch(const Instruction& conditional, std::span<const Value> operands) {
    const Literal& selector = *operands[0][0];
    const auto branches = conditional.callees();
    int64_t branch = selector.GetInteger(0);
    if (selector.type() == ElementType::kPred) branch = 1 - branch;
    if (branch < 0 || branch >= std::ssize(branches)) branch = std::ssize(branches) - 1;
    return Run(*branches[branch], operands.subspan(branch + 1, 1));
  }

  absl::StatusOr<Value> RunAlone(const Instruction& instruction, std::span<const Value> operands) {
    Alone& alone = alone_[&instruction];
    if (alone.module == nullptr) {
      alone.module = ExtractInstructions(std::array{&instruction});
      if (RoleOf(instruction) == Role::kKernels) {
        HLOKIT_ASSIGN_OR_RETURN(alone.loaded, load_(*alone.module));
      }
    }
    std::vector<Literal> leaves;
    absl::flat_hash_set<const Instruction*> has_parameter;
    for (int i = 0; i < instruction.operand_count(); ++i) {
      if (!has_parameter.insert(instruction.operand(i)).second) continue;
      for (const auto& leaf : operands[i]) leaves.push_back(*leaf);
    }
    HLOKIT_ASSIGN_OR_RETURN(std::vector<Literal> expected, Interpret(*alone.module, leaves));
    if (alone.loaded == nullptr) return Share(std::move(expected));

    HLOKIT_ASSIGN_OR_RETURN(const std::vector<Literal> actual, alone.loaded->Run(leaves));
    const auto mismatch = DescribeMismatch(expected, actual, tolerance_);
    if (mismatch &&
        (!excuses_rounding_ ||
         Sensitivity(*alone.module, leaves, expected, {}).CauseOf(expected, actual, tolerance_) ==
             MismatchCause::kFault)) {
      return instruction.Error(kDiffers, "the first kernel that differs is that of ",
                               instruction.name(), ", in ", instruction.parent()->name(), ":\n",
                               *mismatch);
    }
    return Share(std::move(expected));
  }

  const ModuleLoader& load_;
  Tolerance tolerance_;
  bool excuses_rounding_;
  LeafOffsets offsets_;
  absl::flat_hash_map<const Instruction*, Alone> alone_;
};

}  // namespace

absl::StatusOr<std::optional<std::string>> FindFirstWrongInstruction(
    const Module& module, std::span<const Literal> arguments, const ModuleLoader& load,
    const Tolerance& tolerance, bool excuses_rounding) {
  std::vector<Value> parameters;
  for (const Instruction* parameter : module.entry()->parameters()) {
    const std::span<const Literal> leaves = arguments.first(parameter->shape().leaf_count());
    parameters.push_back(Share({leaves.begin(), leaves.end()}));
    arguments = arguments.subspan(leaves.size());
  }
  const absl::Status status =
      Walk(load, tolerance, excuses_rounding).Run(*module.entry(), parameters).status();
  if (status.code() == kDiffers) return std::string(status.message());
  HLOKIT_RETURN_IF_ERROR(status);
  return std::nullopt;
}

}  // namespace hlokit
