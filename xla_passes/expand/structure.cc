#include "xla_passes/expand/structure.h"

#include <algorithm>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "hlo/ir/module.h"

namespace hlokit::expand {
namespace {

Computation* Fill(Computation* computation, Location location, const std::vector<Shape>& shapes,
                  absl::FunctionRef<Value(const Values&)> body) {
  computation->set_location(location);
  for (const Shape& shape : shapes) computation->AddParameter(shape);
  computation->set_root(body(ValuesOf(computation->parameters())).instruction());
  computation->RemoveDeadInstructions();
  return computation;
}

bool IsStored(const Instruction* instruction) {
  while (instruction->op() == Op::kGetTupleElement) instruction = instruction->operand(0);
  const Op op = instruction->op();
  return op == Op::kParameter || op == Op::kFusion || op == Op::kSort || op == Op::kWhile;
}

// What `outputs` are computed from, in order.
struct Region {
  std::vector<Instruction*> inputs;
  std::vector<Instruction*> inside;
};

Region RegionOf(const Values& outputs) {
  Region region;
  absl::flat_hash_set<const Instruction*> seen;
  std::vector<Instruction*> pending = InstructionsOf(outputs);
  while (!pending.empty()) {
    Instruction* next = pending.back();
    pending.pop_back();
    if (!seen.insert(next).second) continue;
    if (IsStored(next)) {
      region.inputs.push_back(next);
    } else {
      region.inside.push_back(next);
      pending.insert(pending.end(), next->operands().begin(), next->operands().end());
    }
  }
  std::ranges::sort(region.inputs, {}, &Instruction::index);
  std::ranges::sort(region.inside, {}, &Instruction::index);
  return region;
}

// Copies `region` into the empty `body`, and returns what stands for `outputs` there.
Value CopyRegion(const Region& region, const Values& outputs, Computation& body) {
  absl::flat_hash_map<const Instruction*, Instruction*> copies;
  const auto copies_of = [&copies](std::span<Instruction* const> originals) {
    std::vector<Instruction*> found(originals.begin(), originals.end());
    for (Instruction*& instruction : found) instruction = copies.at(instruction);
    return found;
  };
  for (const Instruction* input : region.inputs) copies[input] = body.AddParameter(input->shape());
  for (const Instruction* original : region.inside) {
    Instruction* copy = body.AddClone(*original, copies_of(original->operands()));
    copies[original] = copy;
  }
  const Values results = ValuesOf(copies_of(InstructionsOf(outputs)));
  return results.size() == 1 ? results[0] : Tuple(results);
}

Value Fuse(const Values& outputs, std::string_view role) {
  Computation& owner = outputs[0].computation();
  const Region region = RegionOf(outputs);
  const std::string name = absl::StrCat(owner.name(), ".", role);
  Computation* body = owner.parent()->AddComputation(absl::StrCat(name, ".body"));
  body->set_location(owner.location());
  body->set_root(CopyRegion(region, outputs, *body).instruction());

  // XLA's emitters take a reduction only in a fusion of kind kInput.
  const bool reduces = std::ranges::count(region.inside, Op::kReduce, &Instruction::op) > 0;
  Instruction* fusion = owner.Add(Op::kFusion, body->root()->shape(), region.inputs, name);
  fusion->Set(Attr::kKind, std::string(reduces ? "kInput" : "kLoop")).Set(Attr::kCalls, body);
  return Value(fusion);
}

// Stores `leaves` in the layouts of `shape`.
Value StoreAs(const Shape& shape, Values leaves) {
  const std::vector<const Shape*> wanted = shape.leaves();
  for (size_t i = 0; i < leaves.size(); ++i) {
    if (leaves[i].shape() == *wanted[i]) continue;
    leaves[i] =
        Value(leaves[i].computation().Add(Op::kCopy, *wanted[i], {leaves[i].instruction()}));
  }
  if (!shape.is_tuple()) return Store(leaves[0], "result");
  const bool is_one_fusion =
      leaves.size() > 1 && std::ranges::none_of(InstructionsOf(leaves), IsStored);
  return is_one_fusion ? Fuse(leaves, "result") : Tuple(Store(leaves, "result"));
}

bool IsParameter(const Instruction* instruction) { return instruction->op() == Op::kParameter; }

}  // namespace

Computation* Define(const Computation& owner, std::string_view role,
                    const std::vector<Shape>& parameters,
                    absl::FunctionRef<Value(const Values&)> body) {
  return Fill(owner.parent()->AddComputation(absl::StrCat(owner.name(), ".", role)),
              owner.location(), parameters, body);
}

Computation* DefineScalar(const Computation& owner, std::string_view role,
                          const std::vector<ElementType>& types,
                          absl::FunctionRef<Value(const Values&)> body) {
  std::vector<Shape> parameters(types.size());
  std::ranges::transform(types, parameters.begin(), Shape::Scalar);
  return Define(owner, role, parameters, body);
}

Value Fold(Op op, Value x, Operand init, const Dims& dimensions) {
  Computation& owner = x.computation();
  Computation* reducer =
      DefineScalar(owner, OpName(op), {x.type(), x.type()},
                   [op](const Values& terms) { return Binary(op, terms[0], terms[1]); });
  return Emit(owner, Op::kReduce, {x, init.Beside(x)},
              {{Attr::kDimensions, dimensions}, {Attr::kToApply, reducer}});
}

Values Store(Values values, std::string_view role) {
  const auto needs_kernel = [](Value value) {
    return !IsStored(value.instruction()) && value.instruction()->op() != Op::kConstant;
  };
  Values outputs;
  std::ranges::copy_if(values, std::back_inserter(outputs), needs_kernel);
  if (outputs.empty()) return values;
  const Value fusion = Fuse(outputs, role);
  int64_t next = 0;
  for (Value& value : values) {
    if (needs_kernel(value)) value = outputs.size() == 1 ? fusion : Element(fusion, next++);
  }
  return values;
}

Value Store(Value value, std::string_view role) { return Store(Values{value}, role)[0]; }

Value While(const Values& state, absl::FunctionRef<Values(const Values&)> body) {
  const Value initial = Tuple(state);
  Computation& owner = initial.computation();
  Computation* condition = Define(owner, "condition", {initial.shape()}, [&](const Values& in) {
    return Element(in[0], std::ssize(state) - 1);
  });
  Computation* step = Define(owner, "step", {initial.shape()},
                             [&](const Values& in) { return Tuple(body(Elements(in[0]))); });
  return Emit(owner, Op::kWhile, {initial}, {{Attr::kCondition, condition}, {Attr::kBody, step}});
}

Values For(int64_t limit, int64_t step, const Values& state,
           absl::FunctionRef<Values(Value i, const Values& state)> body) {
  const auto own_part = [&](const Values& all) {
    return Values(all.begin(), all.begin() + std::ssize(state));
  };
  Values initial = Store(state, "initial");
  initial.push_back(Splat(state[0].computation(), ElementType::kS32, 0));
  initial.push_back(Splat(state[0].computation(), ElementType::kPred, limit > 0));
  const Value loop = While(initial, [&](const Values& current) {
    const Value i = current[state.size()];
    Values next = Store(body(i, own_part(current)), "update");
    const Value following = i + step;
    const Values control = Store({following, Compare(following, "LT", limit)}, "advance");
    next.insert(next.end(), control.begin(), control.end());
    return next;
  });
  return own_part(Elements(loop));
}

void Replace(Instruction& instruction, const Values& operands,
             absl::FunctionRef<Values(const Values&)> expansion) {
  Computation* callee =
      Fill(instruction.parent()->parent()->AddComputation(instruction.name()),
           instruction.location(), ShapesOf(operands), [&](const Values& parameters) {
             return StoreAs(instruction.shape(), expansion(parameters));
           });
  const Instruction& root = *callee->root();
  if (root.op() != Op::kFusion || !std::ranges::all_of(root.operands(), IsParameter)) {
    instruction.Become(Op::kCall, InstructionsOf(operands)).Set(Attr::kToApply, callee);
    return;
  }
  Values read;
  for (const Instruction* operand : root.operands()) {
    read.push_back(operands[operand->parameter_number()]);
  }
  instruction.Become(Op::kFusion, InstructionsOf(read));
  for (const auto& [key, value] : root.attributes()) instruction.Set(key, value);
}

}  // namespace hlokit::expand
