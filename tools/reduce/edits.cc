#include "tools/reduce/edits.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "tools/reduce/surgery.h"

namespace hlokit {
namespace {

using InstructionSet = absl::flat_hash_set<const Instruction*>;

// Attributes of a module that describe its entry's parameters and result.
constexpr std::string_view kSignatureAttributes[] = {
    "allow_spmd_sharding_propagation_to_output", "allow_spmd_sharding_propagation_to_parameters",
    "buffer_donor", "entry_computation_layout", "input_output_alias"};

std::vector<Shape> SignatureOf(const Computation& computation) {
  std::vector<Shape> shapes = {computation.root()->shape()};
  for (const Instruction* input : computation.parameters()) shapes.push_back(input->shape());
  return shapes;
}

void RemoveDeadInstructions(Computation& computation, const InstructionSet& spared) {
  computation.RemoveDeadInstructions([&spared](const Instruction& unread) {
    return spared.contains(&unread) || unread.MayHaveSideEffects();
  });
}

void RemoveDeadParameters(Computation& computation, std::span<Instruction* const> callers,
                          const InstructionSet& spared) {
  if (!std::ranges::all_of(callers, IsPlainCall)) return;
  const std::vector<bool> used = FindUsed(computation);
  const auto keep_used = [&](std::span<Instruction* const> values) {
    std::vector<Instruction*> kept;
    for (const Instruction* parameter : computation.parameters()) {
      if (!used[parameter->index()] && !spared.contains(parameter)) continue;
      kept.push_back(values[parameter->parameter_number()]);
    }
    return kept;
  };
  for (Instruction* caller : callers) {
    // One that the edit has left behind may lack the newest parameters.
    if (caller->operands().size() != computation.parameters().size()) continue;
    caller->set_operands(keep_used(caller->operands()));
  }
  computation.set_parameters(keep_used(computation.parameters()));
  RemoveDeadInstructions(computation, spared);
}

}  // namespace

void ApplyEdit(const ReducerEdit& edit, std::span<const Site> sites, Module& module) {
  InstructionSet spared;
  for (const Site& unused : kDropDeadCode.find_sites(module)) spared.insert(unused.instruction);
  if (&edit != &kDropLoopState) {
    for (const Site& site : sites) spared.erase(site.instruction);
  }
  const std::vector<Shape> signature = SignatureOf(*module.entry());
  edit.apply(sites, module);

  Callers callers = FindCallers(module);
  for (Computation* computation : module.CalleesFirst()) {
    computation->Sort();
    Instruction* root = computation->root();
    if (IsPlainCall(root)) {
      const Shape& result = root->callees().front()->root()->shape();
      if (!root->shape().EqualsIgnoringLayout(result)) root->set_shape(result);
    }
    RemoveDeadInstructions(*computation, spared);
    RemoveDeadParameters(*computation, callers[computation], spared);
  }
  module.RemoveDeadComputations();
  if (SignatureOf(*module.entry()) == signature) return;
  for (const std::string_view name : kSignatureAttributes) module.SetAttribute(name, "");
}

}  // namespace hlokit
