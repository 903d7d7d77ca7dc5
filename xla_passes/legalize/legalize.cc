#include "xla_passes/legalize/legalize.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "hlo/ir/op_table.h"
#include "hlo/ir/verifier.h"
#include "hlo/text/attribute_text.h"
#include "xla_passes/common/sweep.h"
#include "xla_passes/legalize/rules.h"

namespace hlokit {

namespace legalize {
namespace {

// Gives `instruction` an attribute that was read without knowing the op.
void Adopt(const VerbatimAttribute& attribute, Instruction& instruction) {
  const std::optional<Attr> key = AttrNamed(attribute.name);
  const bool is_modelled = key && InfoOf(instruction.op()).Allows(*key);
  const AttrKind kind = is_modelled ? InfoOf(*key).kind : AttrKind::kInstructions;
  Lexer lexer(attribute.text);
  AttrValue value;
  if (kind == AttrKind::kComputation && attribute.computations.size() == 1) {
    instruction.Set(*key, attribute.computations[0]);
  } else if (kind != AttrKind::kComputation && kind != AttrKind::kComputations &&
             kind != AttrKind::kInstructions && ReadAttrValue(lexer, kind, value)) {
    instruction.Set(*key, std::move(value));
  } else if (attribute.name != "async_execution_thread") {
    instruction.AddVerbatimAttribute(attribute);
  }
}

// Whether the op is no part of any kernel, and `expand` does not make it so.
bool NeedsSteps(const Instruction* instruction) {
  const Op op = instruction->op();
  return op == Op::kCustomCall || op == Op::kWhile || op == Op::kConditional ||
         op == Op::kAfterAll || op == Op::kReplicaId || op == Op::kPartitionId ||
         op == Op::kUnknown || HasTrait(op, Trait::kCollective);
}

bool LegalizeInstructions(Computation& computation) {
  bool changed = false;
  const std::vector<Instruction*> originals(computation.instructions().begin(),
                                            computation.instructions().end());
  for (Instruction* opaque : originals) {
    if (opaque->op() != Op::kUnknown) continue;
    Instruction* value = RemoveAsync(*opaque);
    if (value == nullptr) value = ToUsualForm(*opaque);
    if (value == nullptr) continue;
    // The instruction keeps its name and its control dependencies, as the one element of a tuple.
    Instruction* box = computation.Add(Op::kTuple, Shape::Tuple({value->shape()}), {value});
    opaque->Become(Op::kGetTupleElement, {&box, 1}).Set(Attr::kIndex, int64_t{0});
    changed = true;
  }
  if (computation.size() > std::ssize(originals)) computation.Sort();
  return changed;
}

}  // namespace

Instruction* Remake(const Instruction& opaque, Op op, const Shape& shape,
                    std::span<Instruction* const> operands) {
  Instruction* made = opaque.parent()->Add(op, shape, operands, opaque.name());
  made->set_location(opaque.location());
  for (const auto& [key, value] : opaque.attributes()) {
    if (key != Attr::kControlPredecessors && key != Attr::kSharding && InfoOf(op).Allows(key))
      made->Set(key, value);
  }
  for (const VerbatimAttribute& attribute : opaque.verbatim_attributes()) Adopt(attribute, *made);
  const absl::StatusOr<Shape> inferred = InferShape(*made);
  if (inferred.ok() && inferred->EqualsIgnoringLayout(shape)) return made;
  made->Become(Op::kTuple, {}).set_shape({});
  return nullptr;
}

}  // namespace legalize

bool Legalize(Module& module) {
  bool changed = false;
  absl::flat_hash_set<const Computation*> unfusable;
  for (Computation* computation : module.CalleesFirst()) {
    changed |= legalize::LegalizeInstructions(*computation);
    for (Instruction* instruction : computation->instructions()) {
      const bool inlines = instruction->op() == Op::kFusion || instruction->op() == Op::kCall;
      const bool holds_steps = inlines && unfusable.contains(instruction->callees()[0]);
      if (holds_steps || legalize::NeedsSteps(instruction)) unfusable.insert(computation);
      if (!holds_steps || instruction->op() != Op::kFusion) continue;
      Computation* body = instruction->callee(Attr::kCalls);
      instruction->Become(Op::kCall, instruction->operands()).Set(Attr::kToApply, body);
      changed = true;
    }
  }
  if (!changed) return false;
  // Nothing runs beside the main thread any more.
  for (Computation* computation : module.computations()) {
    Computation::Unmodelled unmodelled = computation->unmodelled();
    std::erase_if(unmodelled.attributes,
                  [](const auto& attribute) { return attribute.name == "execution_thread"; });
    computation->set_unmodelled(std::move(unmodelled));
  }
  Sweep(module, ForwardTupleElement);
  module.RemoveDeadComputations();
  return true;
}

}  // namespace hlokit
