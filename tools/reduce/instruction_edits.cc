#include <algorithm>
#include <string>

#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "tools/reduce/edits.h"
#include "tools/reduce/surgery.h"

namespace hlokit {
namespace {

std::vector<Site> SitesWhere(const Module& module,
                             absl::FunctionRef<bool(const Instruction&)> applies) {
  std::vector<Site> sites;
  for (const Computation* computation : module.computations()) {
    for (Instruction* instruction : computation->instructions()) {
      if (applies(*instruction)) sites.push_back({instruction});
    }
  }
  return sites;
}

// With nothing yet in their places.
Replacements Going(std::span<const Site> sites) {
  Replacements going;
  for (const Site& site : sites) going[site.instruction] = nullptr;
  return going;
}

// Gives a stand-in to each that is going while a user stays.
void AddStandIns(Computation& computation, const Callers& callers, Replacements& going) {
  const auto stand_in_for = [&](Instruction* value) {
    const auto found = going.find(value);
    if (found == going.end() || found->second != nullptr) return;
    found->second = StandIn(value->shape(), computation, callers);
  };
  for (int i = 0, size = computation.size(); i < size; ++i) {
    Instruction* user = computation.instructions()[i];
    if (!going.contains(user)) std::ranges::for_each(user->operands(), stand_in_for);
  }
  stand_in_for(computation.root());
}

// The computation whose root is the module's result: the entry, or what its root calls.
Computation& ResultComputation(const Module& module) {
  const Instruction* root = module.entry()->root();
  return IsPlainCall(root) ? *root->callees().front() : *module.entry();
}

std::vector<Instruction*> OutputsOf(const Computation& computation) {
  Instruction* root = computation.root();
  if (root->op() != Op::kTuple) return {root};
  return {root->operands().begin(), root->operands().end()};
}

void SetOutputs(Computation& computation, const std::vector<Instruction*>& outputs) {
  if (outputs.size() == 1) return computation.set_root(outputs.front());
  std::vector<Shape> shapes;
  shapes.reserve(outputs.size());
  for (const Instruction* output : outputs) shapes.push_back(output->shape());
  // Using the old tuple again keeps its name, so that equal candidates have equal texts.
  if (computation.root()->op() != Op::kTuple) {
    computation.set_root(computation.Add(Op::kTuple, Shape(), {}, "outputs"));
  }
  computation.root()->set_operands(outputs);
  computation.root()->set_shape(Shape::Tuple(shapes));
  computation.root()->Erase(Attr::kSharding);
}

std::vector<Site> FindUnused(const Module& module) {
  std::vector<Site> sites;
  for (const Computation* computation : module.computations()) {
    const std::vector<bool> used = FindUsed(*computation);
    for (Instruction* instruction : computation->instructions()) {
      if (!used[instruction->index()]) sites.push_back({instruction});
    }
  }
  return sites;
}

void DropUnused(std::span<const Site> sites, Module& module) { Replace(Going(sites), module); }

std::vector<Site> FindOutputs(const Module& module) {
  Instruction* root = ResultComputation(module).root();
  std::vector<Site> sites;
  for (int i = 0; root->op() == Op::kTuple && i < root->operand_count(); ++i) {
    sites.push_back({root, i});
  }
  return sites;
}

void DropOutputs(std::span<const Site> sites, Module& module) {
  Computation& computation = ResultComputation(module);
  std::vector<Instruction*> outputs = OutputsOf(computation);
  for (const Site& site : sites) outputs[site.part] = nullptr;
  std::erase(outputs, nullptr);
  SetOutputs(computation, outputs);
}

std::vector<Site> FindEntryCuts(const Module& module) {
  return SitesWhere(module, [entry = module.entry()](const Instruction& instruction) {
    const bool lists_outputs = &instruction == entry->root() && instruction.op() == Op::kTuple;
    const bool is_least = IsFiller(instruction) && instruction.operands().empty();
    return instruction.parent() == entry && !lists_outputs && !is_least;
  });
}

void CutEntry(std::span<const Site> sites, Module& module) {
  Computation& entry = *module.entry();
  Replacements going = Going(sites);
  std::vector<Instruction*> outputs = OutputsOf(entry);
  std::erase_if(outputs, [&going](Instruction* output) { return going.contains(output); });
  absl::flat_hash_set<const Instruction*> needed(outputs.begin(), outputs.end());
  for (Instruction* user : entry.instructions()) {
    if (!going.contains(user)) needed.insert(user->operands().begin(), user->operands().end());
  }
  for (const Site& site : sites) {
    for (Instruction* operand : site.instruction->operands()) {
      if (going.contains(operand) || IsFiller(*operand)) continue;
      if (needed.insert(operand).second) outputs.push_back(operand);
    }
  }
  Instruction* old_root = entry.root();
  SetOutputs(entry, outputs);
  if (old_root != entry.root() && old_root->op() == Op::kTuple) going[old_root] = nullptr;
  AddStandIns(entry, {}, going);
  Replace(going, module);
}

std::vector<Site> FindCalleeCuts(const Module& module) {
  const Instruction* result = ResultComputation(module).root();
  return SitesWhere(module, [&](const Instruction& instruction) {
    const bool lists_outputs = &instruction == result && instruction.op() == Op::kTuple;
    return instruction.parent() != module.entry() && !lists_outputs && !IsFiller(instruction);
  });
}

void CutCallees(std::span<const Site> sites, Module& module) {
  Replacements going = Going(sites);
  // The module's result may change its shape, so a chain there can lose its end.
  if (Computation& result = ResultComputation(module); going.contains(result.root())) {
    for (Instruction* instruction : result.instructions()) {
      if (!going.contains(instruction) && !IsFiller(*instruction)) result.set_root(instruction);
    }
  }
  const Callers callers = FindCallers(module);
  for (Computation* computation : module.computations()) AddStandIns(*computation, callers, going);
  Replace(going, module);
}

// The least simple one, since that is the likeliest to matter. Null if there is none.
Instruction* OperandOfSameShape(const Instruction& instruction) {
  Instruction* found = nullptr;
  for (Instruction* operand : instruction.operands()) {
    if (!operand->shape().EqualsIgnoringLayout(instruction.shape())) continue;
    if (found == nullptr || IsFiller(*found)) found = operand;
  }
  return found;
}

std::vector<Site> FindBypasses(const Module& module) {
  return SitesWhere(module, [](const Instruction& instruction) {
    return OperandOfSameShape(instruction) != nullptr;
  });
}

void Bypass(std::span<const Site> sites, Module& module) {
  Replacements going;
  for (const Site& site : sites) going[site.instruction] = OperandOfSameShape(*site.instruction);
  Replace(going, module);
}

// A site's part is the number of the first parameter of its shape.
std::vector<Site> FindEqualParameters(const Module& module) {
  std::vector<Site> sites;
  absl::flat_hash_map<std::string, int> first_of_shape;
  for (Instruction* parameter : module.entry()->parameters()) {
    const auto [first, is_first] =
        first_of_shape.try_emplace(parameter->shape().ToString(), parameter->parameter_number());
    if (!is_first) sites.push_back({parameter, first->second});
  }
  return sites;
}

void ShareParameters(std::span<const Site> sites, Module& module) {
  Replacements going;
  for (const Site& site : sites) going[site.instruction] = module.entry()->parameters()[site.part];
  Replace(going, module);
}

}  // namespace

const ReducerEdit kDropDeadCode = {"dropping dead code", FindUnused, DropUnused};
const ReducerEdit kDropOutputs = {"dropping outputs", FindOutputs, DropOutputs};
const ReducerEdit kCutEntry = {"cutting the entry", FindEntryCuts, CutEntry};
const ReducerEdit kCutCallees = {"cutting callees", FindCalleeCuts, CutCallees};
const ReducerEdit kBypass = {"bypassing instructions", FindBypasses, Bypass};
const ReducerEdit kShareParameters = {"sharing parameters", FindEqualParameters, ShareParameters};

}  // namespace hlokit
