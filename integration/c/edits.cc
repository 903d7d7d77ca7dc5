#include "integration/c/edits.h"

#include <algorithm>
#include <cstdint>
#include <ranges>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "hlo/proto/hlo.pb.h"
#include "support/check.h"

namespace hlokit {
namespace {

using ComputationProto = pb::HloComputationProto;
using InstructionProto = pb::HloInstructionProto;
using Ids = google::protobuf::RepeatedField<int64_t>;

// All that an instruction says, but for its references.
std::string ContentOf(InstructionProto instruction) {
  instruction.clear_id();
  instruction.clear_operand_ids();
  instruction.clear_control_predecessor_ids();
  instruction.clear_called_computation_ids();
  std::string bytes;
  {
    google::protobuf::io::StringOutputStream sink(&bytes);
    google::protobuf::io::CodedOutputStream stream(&sink);
    stream.SetSerializationDeterministic(true);
    instruction.SerializeToCodedStream(&stream);
  }
  return bytes;
}

bool IsParameter(const InstructionProto& instruction) {
  return instruction.opcode() == "parameter";
}

// The name of the instruction that owns each computation that has an owner, by the latter's id.
absl::flat_hash_map<int64_t, std::string_view> OwnersIn(const pb::HloModuleProto& module) {
  absl::flat_hash_map<int64_t, std::string_view> owners;
  for (const ComputationProto& computation : module.computations()) {
    for (const InstructionProto& instruction : computation.instructions()) {
      if (instruction.opcode() != "fusion" && instruction.opcode() != "async-start") continue;
      for (const int64_t id : instruction.called_computation_ids()) owners[id] = instruction.name();
    }
  }
  return owners;
}

// Which things of the old module those of the new one are, by their ids.
class Correspondence {
 public:
  void Add(int64_t now, int64_t old) {
    old_ids_[now] = old;
    staying_.insert(old);
  }
  void Erase(int64_t now) {
    if (auto node = old_ids_.extract(now)) staying_.erase(node.mapped());
  }

  bool IsNew(int64_t now) const { return !old_ids_.contains(now); }
  bool Stays(int64_t old) const { return staying_.contains(old); }
  bool AreSame(int64_t now, int64_t old) const { return !IsNew(now) && old_ids_.at(now) == old; }
  bool AreSame(const Ids& now, const Ids& old) const {
    return std::ranges::equal(now, old, [this](int64_t a, int64_t b) { return AreSame(a, b); });
  }

 private:
  absl::flat_hash_map<int64_t, int64_t> old_ids_;
  absl::flat_hash_set<int64_t> staying_;
};

// WriteProto lists callees before their callers and operands before their users, so one sweep
// matches everything. Ids are unique in a whole module, and so are names.
class EditFinder {
 public:
  EditFinder(const pb::HloModuleProto& before, const pb::HloModuleProto& after)
      : before_(before), after_(after), owners_(OwnersIn(after)), old_owners_(OwnersIn(before)) {
    for (const ComputationProto& computation : before.computations()) {
      old_computations_[computation.name()] = &computation;
      for (const InstructionProto& instruction : computation.instructions()) {
        old_instructions_[instruction.name()] = {&instruction, &computation};
      }
    }
  }

  absl::StatusOr<std::vector<Edit>> Find() && {
    for (const ComputationProto& computation : after_.computations()) Match(computation);
    DisownBodiesOfNewCallers();
    if (!computations_.AreSame(after_.entry_computation_id(), before_.entry_computation_id()) ||
        after_.has_schedule() != before_.has_schedule()) {
      return absl::UnimplementedError(
          "the passes replaced the entry or scheduled the module, which no edit expresses");
    }
    for (const ComputationProto& computation : after_.computations()) AddChanges(computation);
    for (const ComputationProto& computation : std::views::reverse(before_.computations())) {
      AddRemovals(computation);
    }
    return std::move(edits_);
  }

 private:
  struct Placed {
    const InstructionProto* instruction;
    const ComputationProto* parent;
  };

  void Match(const ComputationProto& now) {
    const auto found = old_computations_.find(now.name());
    if (found == old_computations_.end()) return;
    const ComputationProto& old = *found->second;
    for (const InstructionProto& instruction : now.instructions()) Match(instruction, old);
    if (CanStay(now, old)) computations_.Add(now.id(), old.id());
  }

  void Match(const InstructionProto& now, const ComputationProto& old_parent) {
    const auto found = old_instructions_.find(now.name());
    if (found == old_instructions_.end() || found->second.parent != &old_parent) return;
    const InstructionProto& old = *found->second.instruction;
    if (now.operand_ids_size() == old.operand_ids_size() &&
        computations_.AreSame(now.called_computation_ids(), old.called_computation_ids()) &&
        ContentOf(now) == ContentOf(old)) {
      instructions_.Add(now.id(), old.id());
    }
  }

  bool CanStay(const ComputationProto& now, const ComputationProto& old) const {
    if (now.execution_thread() != old.execution_thread()) return false;
    if (owners_.contains(now.id()) != old_owners_.contains(old.id())) return false;
    if (owners_.contains(now.id())) {
      return owners_.at(now.id()) == old_owners_.at(old.id()) && HaveSameOrder(now, old) &&
             instructions_.AreSame(now.root_id(), old.root_id()) &&
             std::ranges::none_of(now.instructions(),
                                  [this](const auto& one) { return IsRewired(one); });
    }
    const auto is_same_parameter = [this](const InstructionProto& instruction) {
      return IsParameter(instruction) && !instructions_.IsNew(instruction.id());
    };
    const auto count = std::ranges::count_if(old.instructions(), IsParameter);
    return std::ranges::count_if(now.instructions(), IsParameter) == count &&
           std::ranges::count_if(now.instructions(), is_same_parameter) == count;
  }

  // Callers come first here, so that a new body passes this on to the fusions inside it.
  void DisownBodiesOfNewCallers() {
    for (const ComputationProto& computation : std::views::reverse(after_.computations())) {
      for (const InstructionProto& instruction : computation.instructions()) {
        if (computations_.IsNew(computation.id())) instructions_.Erase(instruction.id());
        if (!instructions_.IsNew(instruction.id())) continue;
        for (const int64_t id : instruction.called_computation_ids()) {
          const auto owner = owners_.find(id);
          if (owner == owners_.end() || owner->second != instruction.name()) continue;
          computations_.Erase(id);
        }
      }
    }
  }

  bool HaveSameOrder(const ComputationProto& now, const ComputationProto& old) const {
    return std::ranges::equal(now.instructions(), old.instructions(),
                              [this](const InstructionProto& a, const InstructionProto& b) {
                                return instructions_.AreSame(a.id(), b.id());
                              });
  }

  // Needs: an instruction that stays.
  bool IsRewired(const InstructionProto& now) const {
    const InstructionProto& old = *old_instructions_.at(now.name()).instruction;
    return !instructions_.AreSame(now.operand_ids(), old.operand_ids()) ||
           !instructions_.AreSame(now.control_predecessor_ids(), old.control_predecessor_ids());
  }

  void AddChanges(const ComputationProto& now) {
    const bool is_scheduled = after_.schedule().sequences().contains(now.id());
    if (computations_.IsNew(now.id())) {
      edits_.push_back({kHlokitAddComputation, now.name()});
      if (is_scheduled) edits_.push_back({kHlokitSetOrder, now.name()});
      return;
    }
    const ComputationProto& old = *old_computations_.at(now.name());
    const InstructionProto* root = nullptr;
    for (const InstructionProto& instruction : now.instructions()) {
      if (instruction.id() == now.root_id()) root = &instruction;
      if (instructions_.IsNew(instruction.id())) {
        edits_.push_back({kHlokitAddInstruction, now.name(), instruction.name()});
      } else if (IsRewired(instruction)) {
        edits_.push_back({kHlokitRewire, now.name(), instruction.name()});
      }
    }
    HLOKIT_CHECK(root != nullptr);
    if (!instructions_.AreSame(now.root_id(), old.root_id())) {
      edits_.push_back({kHlokitSetRoot, now.name(), root->name()});
    }
    if (is_scheduled && !HaveSameOrder(now, old)) edits_.push_back({kHlokitSetOrder, now.name()});
  }

  void AddRemovals(const ComputationProto& old) {
    if (!computations_.Stays(old.id())) {
      edits_.push_back({kHlokitRemoveComputation, old.name()});
      return;
    }
    for (const InstructionProto& instruction : std::views::reverse(old.instructions())) {
      if (instructions_.Stays(instruction.id())) continue;
      edits_.push_back({kHlokitRemoveInstruction, old.name(), instruction.name()});
    }
  }

  const pb::HloModuleProto& before_;
  const pb::HloModuleProto& after_;
  absl::flat_hash_map<int64_t, std::string_view> owners_;
  absl::flat_hash_map<int64_t, std::string_view> old_owners_;
  absl::flat_hash_map<std::string_view, const ComputationProto*> old_computations_;
  absl::flat_hash_map<std::string_view, Placed> old_instructions_;
  Correspondence computations_;
  Correspondence instructions_;
  std::vector<Edit> edits_;
};

}  // namespace

absl::StatusOr<std::vector<Edit>> FindEdits(std::string_view before, std::string_view after) {
  if (before == after) return std::vector<Edit>();
  pb::HloModuleProto old_module;
  pb::HloModuleProto new_module;
  HLOKIT_CHECK(old_module.ParseFromString(before) && new_module.ParseFromString(after));
  return EditFinder(old_module, new_module).Find();
}

}  // namespace hlokit
