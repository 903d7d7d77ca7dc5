#include "xla_passes/program/program_builder.h"

#include <memory>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "hlo/analysis/offload.h"
#include "hlo/analysis/roles.h"
#include "support/status_macros.h"
#include "xla_passes/program/module_plans.h"

namespace hlokit {

using Use = KernelArgument::Use;

ProgramBuilder::ProgramBuilder(const Instruction& root, std::vector<FusionPlan> plans,
                               const PlanOptions& options)
    : root_(root), options_(options) {
  program_.plans = std::move(plans);
  AddStep(ProgramStep::Kind::kStart, root);
}

int ProgramBuilder::NewBuffer(VirtualBuffer buffer) {
  const int number = static_cast<int>(program_.buffers.size());
  buffer.bytes = buffer.shape->byte_size();
  buffer.on_host |= buffer.kind != VirtualBuffer::Kind::kConstant && IsHostShape(*buffer.shape);
  program_.buffers.push_back(buffer);
  replacement_.push_back(number);
  return number;
}

Arrays ProgramBuilder::NewArrays(const Instruction& instruction, VirtualBuffer::Kind kind) {
  Arrays arrays;
  for (const Shape* shape : instruction.shape().leaves()) {
    const int leaf = static_cast<int>(arrays.size());
    arrays.push_back(
        {NewBuffer({.kind = kind, .instruction = &instruction, .leaf = leaf, .shape = shape}),
         shape});
  }
  return arrays;
}

Array ProgramBuilder::ConstantArray(const Instruction& constant, int leaf, const Shape& shape) {
  const auto [found, is_new] =
      constants_.try_emplace({&constant.constant(), absl::StrCat(leaf, shape.ToString())});
  if (is_new) {
    found->second = NewBuffer({.kind = VirtualBuffer::Kind::kConstant,
                               .instruction = &constant,
                               .leaf = leaf,
                               .shape = &shape});
  }
  return {found->second, &shape};
}

int ProgramBuilder::AddStep(ProgramStep::Kind kind, const Instruction& instruction) {
  program_.steps.push_back({.kind = kind, .instruction = &instruction});
  return static_cast<int>(program_.steps.size()) - 1;
}

void ProgramBuilder::AddUses(int step, std::span<const Array> arrays, Use use) {
  for (const Array& array : arrays) program_.steps[step].uses.push_back({array.buffer, use});
}

void ProgramBuilder::AddCopy(int from, int to, const Instruction& instruction) {
  if (program_.buffers[to].bytes == 0) return;
  program_.buffers[to].on_host |= program_.buffers[from].on_host;
  program_.steps.push_back({.kind = ProgramStep::Kind::kCopy,
                            .instruction = &instruction,
                            .uses = {{from, Use::kRead}, {to, Use::kWrite}}});
}

absl::StatusOr<std::vector<int>> ProgramBuilder::BindBuffers(int plan,
                                                             std::span<const Array> operands,
                                                             const Instruction& instruction,
                                                             Arrays& results) {
  std::vector<int> bound;
  // A change of layout adds a plan, so this holds no reference into `plans`.
  const std::vector<PlanBuffer> buffers = program_.plans[plan].buffers;
  for (const PlanBuffer& buffer : buffers) {
    const Shape& shape = buffer.array->shape();
    switch (buffer.kind) {
      case PlanBuffer::Kind::kOperand: {
        HLOKIT_ASSIGN_OR_RETURN(const Array operand, InLayout(operands[buffer.leaf], shape));
        bound.push_back(operand.buffer);
        break;
      }
      case PlanBuffer::Kind::kResult:
        // A fusion's body may lay a result out otherwise than the fusion declares.
        if (const Shape& declared = *results[buffer.leaf].shape;
            declared.dims() == shape.dims() && !HaveSameBytes(declared, shape)) {
          results[buffer.leaf] = {
              NewBuffer({.instruction = &instruction, .leaf = buffer.leaf, .shape = &shape}),
              &shape};
        }
        bound.push_back(results[buffer.leaf].buffer);
        break;
      case PlanBuffer::Kind::kTemporary:
        bound.push_back(NewBuffer({.is_cut = true, .instruction = buffer.array, .shape = &shape}));
        break;
      case PlanBuffer::Kind::kConstant:
        bound.push_back(ConstantArray(*buffer.array, 0, shape).buffer);
        break;
    }
  }
  return bound;
}

void ProgramBuilder::PlaceUpdatesOfHostArrays(const FusionPlan& plan, std::span<const int> bound) {
  absl::flat_hash_set<const Instruction*> on_host;
  for (size_t i = 0; i < bound.size(); ++i) {
    if (program_.buffers[bound[i]].on_host) on_host.insert(plan.buffers[i].array);
  }
  if (on_host.empty()) return;
  for (size_t i = 0; i < bound.size(); ++i) {
    program_.buffers[bound[i]].on_host |= on_host.contains(SourceOfUpdate(*plan.buffers[i].array));
  }
}

absl::StatusOr<Arrays> ProgramBuilder::Launch(int plan, const Instruction& instruction,
                                              std::span<const Array> operands) {
  Arrays results = NewArrays(instruction);
  HLOKIT_ASSIGN_OR_RETURN(const std::vector<int> bound,
                          BindBuffers(plan, operands, instruction, results));
  const FusionPlan& fusion = program_.plans[plan];
  PlaceUpdatesOfHostArrays(fusion, bound);

  // Where the kernels tolerate an update in place, they read the old value from the copy as well.
  // That copy comes last, so that it is the operand's last use here and can be coalesced away.
  std::vector<int> arguments = bound;
  for (const bool in_place : {false, true}) {
    for (size_t i = 0; i < bound.size(); ++i) {
      const PlanBuffer& buffer = fusion.buffers[i];
      if (buffer.starts_as < 0 || buffer.in_place != in_place) continue;
      AddCopy(bound[buffer.starts_as], bound[i], instruction);
      if (in_place) arguments[buffer.starts_as] = bound[i];
    }
  }
  for (int kernel = 0; kernel < std::ssize(fusion.kernels); ++kernel) {
    ProgramStep& step = program_.steps[AddStep(ProgramStep::Kind::kLaunch, instruction)];
    step.plan = plan;
    step.kernel = kernel;
    for (const KernelArgument& argument : fusion.kernels[kernel].arguments) {
      step.uses.push_back({arguments[argument.buffer], argument.use});
    }
  }
  return results;
}

absl::StatusOr<ProgramBuilder::LayoutChange> ProgramBuilder::PlanLayoutChange(const Shape& from,
                                                                              const Shape& to) {
  const std::string key = from.ToString() + to.ToString();
  if (const auto found = layout_changes_.find(key); found != layout_changes_.end()) {
    return found->second;
  }
  if (program_.layout_changes == nullptr) {
    program_.layout_changes =
        std::make_unique<Module>("layout_changes", root_.parent()->parent()->file());
  }
  Computation* computation = program_.layout_changes->AddComputation("change_layout");
  computation->set_root(
      computation->Add(Op::kCopy, to, {computation->AddParameter(from)}, "change_layout"));
  HLOKIT_ASSIGN_OR_RETURN(FusionPlan plan, PlanAndCheck(*computation->root(), options_));
  program_.plans.push_back(std::move(plan));
  return layout_changes_[key] = {static_cast<int>(program_.plans.size()) - 1, computation->root()};
}

absl::StatusOr<Array> ProgramBuilder::InLayout(Array array, const Shape& shape) {
  if (HaveSameBytes(*array.shape, shape)) return Array{array.buffer, &shape};
  HLOKIT_ASSIGN_OR_RETURN(const LayoutChange change, PlanLayoutChange(*array.shape, shape));
  HLOKIT_ASSIGN_OR_RETURN(const Arrays changed, Launch(change.plan, *change.copy, {&array, 1}));
  return changed.front();
}

void ProgramBuilder::Copy(std::span<const Array> targets, std::span<const Array> sources,
                          const Instruction& instruction) {
  for (size_t i = 0; i < targets.size(); ++i) {
    AddCopy(sources[i].buffer, targets[i].buffer, instruction);
  }
}

void ProgramBuilder::CopyAtOnce(std::span<const Array> targets, std::span<const Array> sources,
                                const Instruction& instruction) {
  // Every source is read before any target is written. Coalescing leaves one copy or none of the
  // two, except where values rotate.
  std::vector<std::pair<int, int>> staged;
  for (size_t i = 0; i < targets.size(); ++i) {
    if (sources[i].buffer == targets[i].buffer) continue;
    const int stage = NewBuffer(
        {.instruction = &instruction, .leaf = static_cast<int>(i), .shape = targets[i].shape});
    AddCopy(sources[i].buffer, stage, instruction);
    staged.emplace_back(stage, targets[i].buffer);
  }
  for (const auto [stage, target] : staged) AddCopy(stage, target, instruction);
}

Array ProgramBuilder::Place(Array array, bool on_host, const Instruction& instruction) {
  const VirtualBuffer& from = program_.buffers[array.buffer];
  if (from.on_host == on_host || from.bytes == 0) return array;
  const int to = NewBuffer({.instruction = &instruction, .shape = array.shape});
  program_.buffers[to].on_host = on_host;
  program_.steps.push_back({.kind = ProgramStep::Kind::kTransfer,
                            .instruction = &instruction,
                            .uses = {{array.buffer, Use::kRead}, {to, Use::kWrite}}});
  return {to, array.shape};
}

void ProgramBuilder::Donate(Array parameter) {
  program_.buffers[parameter.buffer].kind = VirtualBuffer::Kind::kResult;
}

void ProgramBuilder::ApplyReplacements() {
  // A replacement is older than what it replaces, so it is already resolved.
  for (int& buffer : replacement_) buffer = replacement_[buffer];
  for (ProgramStep& step : program_.steps) {
    for (BufferUse& use : step.uses) use.buffer = replacement_[use.buffer];
  }
  std::erase_if(program_.steps, [](const ProgramStep& step) {
    return step.kind == ProgramStep::Kind::kCopy && step.uses[0].buffer == step.uses[1].buffer;
  });
}

Program ProgramBuilder::Finish(std::span<const Array> parameters,
                               std::span<const Array> results) && {
  ApplyReplacements();
  std::vector<bool> is_used(program_.buffers.size());
  for (const ProgramStep& step : program_.steps) {
    for (const BufferUse& use : step.uses) is_used[use.buffer] = true;
  }
  Arrays given(parameters.begin(), parameters.end());
  for (int buffer = 0; buffer < std::ssize(is_used); ++buffer) {
    if (is_used[buffer] && program_.buffers[buffer].kind == VirtualBuffer::Kind::kConstant) {
      given.push_back({.buffer = buffer});
    }
  }
  AddUses(0, given, Use::kWrite);
  const int finish = AddStep(ProgramStep::Kind::kFinish, root_);
  AddUses(finish, given, Use::kRead);
  AddUses(finish, results, Use::kRead);

  for (const Array& array : parameters) program_.parameters.push_back({array.buffer, array.shape});
  for (const Array& array : results) program_.results.push_back({array.buffer, array.shape});
  return std::move(program_);
}

}  // namespace hlokit
