#include "apply_edits.h"

#include <memory>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "xla/hlo/ir/hlo_clone_context.h"
#include "xla/hlo/ir/hlo_computation.h"
#include "xla/hlo/ir/hlo_instruction.h"
#include "xla/hlo/ir/hlo_schedule.h"
#include "xla/service/hlo.pb.h"

namespace hlokit {
namespace {

using xla::HloComputation;
using xla::HloInstruction;
using xla::HloModule;
using Edits = absl::Span<const HlokitEdit* const>;

// The computations and instructions of a module, by the names that they have now.
struct Names {
  explicit Names(const HloModule& module) {
    for (HloComputation* computation : module.computations()) {
      computations.emplace(computation->name(), computation);
      for (HloInstruction* instruction : computation->instructions()) {
        instructions.emplace(instruction->name(), instruction);
      }
    }
  }

  absl::flat_hash_map<std::string, HloComputation*> computations;
  absl::flat_hash_map<std::string, HloInstruction*> instructions;
};

bool IsRemoval(const HlokitEdit& edit) {
  return edit.kind == kHlokitRemoveInstruction || edit.kind == kHlokitRemoveComputation;
}

// The clone context maps each thing of the rewritten module to the live one that stands for it.
class Editor {
 public:
  Editor(HloModule& live, const HloModule& rewritten)
      : live_(live),
        rewritten_(rewritten),
        old_names_(live),
        new_names_(rewritten),
        context_(&live) {}

  // Maps what stays. If this succeeds, every name that an edit uses can be found.
  absl::Status Prepare(Edits edits) {
    Names staying = new_names_;
    for (const HlokitEdit* edit : edits) {
      const Names& names = IsRemoval(*edit) ? old_names_ : new_names_;
      if (!names.computations.contains(edit->computation)) return Missing(edit->computation);
      if (*edit->instruction != '\0' && !names.instructions.contains(edit->instruction)) {
        return Missing(edit->instruction);
      }
      if (edit->kind == kHlokitAddComputation) staying.computations.erase(edit->computation);
      if (edit->kind == kHlokitAddInstruction) staying.instructions.erase(edit->instruction);
    }
    for (const auto& [name, computation] : staying.computations) {
      const auto old = old_names_.computations.find(name);
      if (old == old_names_.computations.end()) return Missing(name);
      context_.MapComputation(computation, old->second);
    }
    for (const auto& [name, instruction] : staying.instructions) {
      if (context_.FindComputation(instruction->parent()) == nullptr) continue;
      const auto old = old_names_.instructions.find(name);
      if (old == old_names_.instructions.end()) return Missing(name);
      context_.MapInstruction(instruction, old->second);
    }
    return absl::OkStatus();
  }

  HloComputation* ComputationOf(const HlokitEdit& edit) const {
    return (IsRemoval(edit) ? old_names_ : new_names_).computations.at(edit.computation);
  }

  absl::Status Apply(const HlokitEdit& edit) {
    HloComputation* computation = ComputationOf(edit);
    const auto instruction = [&] {
      return (IsRemoval(edit) ? old_names_ : new_names_).instructions.at(edit.instruction);
    };
    switch (edit.kind) {
      case kHlokitAddComputation:
        live_.DeepCloneComputation(computation, &context_);
        return absl::OkStatus();
      case kHlokitAddInstruction:
        return Add(*instruction());
      case kHlokitRewire:
        return Rewire(*instruction());
      case kHlokitSetRoot:
        context_.GetComputation(computation)
            ->set_root_instruction(context_.GetInstruction(instruction()),
                                   /*accept_different_shape=*/true);
        return absl::OkStatus();
      case kHlokitSetOrder:
        live_.schedule().set_sequence(
            context_.GetComputation(computation),
            Live(rewritten_.schedule().sequence(computation).instructions()));
        return absl::OkStatus();
      case kHlokitRemoveInstruction:
        return Remove(instruction());
      case kHlokitRemoveComputation:
        return live_.RemoveEmbeddedComputation(computation);
    }
    return absl::InternalError(absl::StrCat("hlokit: unknown kind of edit ", edit.kind));
  }

 private:
  static absl::Status Missing(absl::string_view name) {
    return absl::InternalError(absl::StrCat("hlokit: the edits do not fit the module at ", name));
  }

  template <typename Instructions>
  std::vector<HloInstruction*> Live(const Instructions& rewritten) const {
    std::vector<HloInstruction*> live;
    live.reserve(rewritten.size());
    for (const HloInstruction* one : rewritten) live.push_back(context_.GetInstruction(one));
    return live;
  }

  absl::Status Add(const HloInstruction& model) {
    context_.GetComputation(model.parent())
        ->AddInstruction(
            model.CloneWithNewOperands(model.shape(), Live(model.operands()), &context_));
    return Rewire(model);
  }

  absl::Status Rewire(const HloInstruction& model) {
    HloInstruction* live = context_.GetInstruction(&model);
    absl::Status status;
    for (int64_t i = 0; i < model.operand_count(); ++i) {
      status.Update(
          live->ReplaceOperandWithDifferentShape(i, context_.GetInstruction(model.operand(i))));
    }
    const std::vector<HloInstruction*> old(live->control_predecessors().begin(),
                                           live->control_predecessors().end());
    for (HloInstruction* before : old) status.Update(before->RemoveControlDependencyTo(live));
    for (HloInstruction* before : Live(model.control_predecessors())) {
      status.Update(before->AddControlDependencyTo(live));
    }
    return status;
  }

  static absl::Status Remove(HloInstruction* instruction) {
    const absl::Status status = instruction->DropAllControlDeps();
    return status.ok() ? instruction->parent()->RemoveInstruction(instruction) : status;
  }

  HloModule& live_;
  const HloModule& rewritten_;
  Names old_names_;
  Names new_names_;
  xla::HloCloneContext context_;
};

}  // namespace

void MakeNamesUnique(HloModule& module) {
  absl::flat_hash_set<std::string> computations;
  absl::flat_hash_set<std::string> instructions;
  for (HloComputation* computation : module.computations()) {
    while (!computations.emplace(computation->name()).second) computation->UniquifyName(&module);
    for (HloInstruction* instruction : computation->instructions()) {
      while (!instructions.emplace(instruction->name()).second) instruction->UniquifyName(&module);
    }
  }
}

absl::StatusOr<bool> ApplyEdits(const HlokitResult& result,
                                const absl::flat_hash_set<absl::string_view>& execution_threads,
                                HloModule& module) {
  if (result.edit_count == 0) return false;
  xla::HloModuleProto proto;
  if (!proto.ParseFromString(std::string(result.module, result.module_size))) {
    return absl::InternalError("hlokit: the rewritten module is no HloModuleProto");
  }
  const absl::StatusOr<std::unique_ptr<HloModule>> rewritten =
      HloModule::CreateFromProto(proto, module.config());
  if (!rewritten.ok()) return rewritten.status();

  const Edits edits(result.edits, result.edit_count);
  Editor editor(module, **rewritten);
  if (absl::Status status = editor.Prepare(edits); !status.ok()) return status;
  bool changed = false;
  for (const HlokitEdit* edit : edits) {
    // Threads meet only at asynchronous ops, which no pass changes, so the others' edits can go.
    if (!HloInstruction::IsThreadIncluded(editor.ComputationOf(*edit)->execution_thread(),
                                          execution_threads)) {
      continue;
    }
    if (absl::Status status = editor.Apply(*edit); !status.ok()) return status;
    changed = true;
  }
  return changed;
}

}  // namespace hlokit
