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
  std::vector<Instruction*> operands;
  for (const Instruction* parameter : body->parameters()) {
    operands.push_back(entry->AddParameter(parameter->shape(), "arg"));
    operands.back()->set_location(parameter->location());
  }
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
