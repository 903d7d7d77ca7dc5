#include "xla_passes/common/bare_fusion.h"

#include <algorithm>
#include <string>
#include <vector>

namespace hlokit {
namespace {

bool CanBeFused(const Instruction* instruction) {
  switch (instruction->op()) {
    case Op::kCall:
    case Op::kGetTupleElement:
    case Op::kMap:
    case Op::kTuple:
      return true;
    case Op::kSelectAndScatter:
      return false;
    default:
      // Whole-array algorithms, control flow and collectives follow in the list of ops.
      return instruction->op() < Op::kCholesky;
  }
}

// XLA's emitters take a reduction or a scatter only in a fusion of kind kInput.
bool NeedsInputKind(const Instruction* instruction) {
  return instruction->op() == Op::kReduce || instruction->op() == Op::kScatter;
}

}  // namespace

bool WrapBareFusionBody(Module& module) {
  Computation* body = module.entry();
  if (module.has_explicit_entry() || !std::ranges::all_of(body->instructions(), CanBeFused)) {
    return false;
  }
  Computation* entry = module.AddComputation("main");
  entry->set_unmodelled(body->unmodelled());
  // XLA wants nothing unused in a fusion, so a parameter that nothing reads stays outside.
  body->RemoveDeadInstructions();
  std::vector<bool> is_read(body->size());
  is_read[body->root()->index()] = true;
  for (const Instruction* instruction : body->instructions()) {
    for (const Instruction* operand : instruction->operands()) is_read[operand->index()] = true;
  }
  std::vector<Instruction*> parameters;
  std::vector<Instruction*> operands;
  for (Instruction* parameter : body->parameters()) {
    Instruction* argument = entry->AddParameter(parameter->shape(), "arg");
    argument->set_location(parameter->location());
    if (!is_read[parameter->index()]) continue;
    parameters.push_back(parameter);
    operands.push_back(argument);
  }
  body->set_parameters(std::move(parameters));
  body->RemoveDeadInstructions();
  Instruction* fusion = entry->Add(Op::kFusion, body->root()->shape(), operands, "fusion");
  const bool is_input = std::ranges::any_of(body->instructions(), NeedsInputKind);
  fusion->Set(Attr::kKind, std::string(is_input ? "kInput" : "kLoop")).Set(Attr::kCalls, body);
  fusion->set_location(body->location());
  entry->set_root(fusion);
  entry->set_location(body->location());
  module.set_entry(entry);
  return true;
}

}  // namespace hlokit
