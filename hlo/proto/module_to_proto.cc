#include <algorithm>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "hlo/ir/name_table.h"
#include "hlo/proto/attribute_proto.h"
#include "hlo/proto/header_proto.h"
#include "hlo/proto/leftovers.h"
#include "hlo/proto/module_proto.h"
#include "hlo/proto/shape_proto.h"
#include "hlo/text/lexer.h"
#include "support/check.h"
#include "support/status_macros.h"

namespace hlokit {
namespace {

// Text may write an async-start and the computation that it wraps as one op: `fusion-start`.
bool IsAsyncShorthand(std::string_view op) {
  constexpr std::string_view kOwnOps[] = {
      "async", "copy", "send", "recv", "all-gather", "all-reduce", "collective-permute"};
  return (op.ends_with("-start") || op.ends_with("-update") || op.ends_with("-done")) &&
         std::ranges::count(kOwnOps, op.substr(0, op.rfind('-'))) == 0;
}

absl::Status WriteExecutionThread(const Computation& computation, pb::HloComputationProto& proto) {
  for (const VerbatimAttribute& attribute : computation.unmodelled().attributes) {
    if (attribute.name == "execution_thread" &&
        Lexer(attribute.text).String(*proto.mutable_execution_thread())) {
      continue;
    }
    return Unimplemented(attribute.name, " of ", computation.name(),
                         " cannot be written as a proto");
  }
  return absl::OkStatus();
}

// A proto's names must be unique in the whole module. Of equal ones the oldest stays, and no
// substitute takes a name that is in use, so that adding a computation renames nothing else.
absl::flat_hash_map<const Instruction*, std::string> UniqueNames(const Module& module) {
  absl::flat_hash_map<const Instruction*, std::string> names;
  absl::flat_hash_set<std::string_view> seen;
  std::vector<const Instruction*> repeats;
  NameTable table;
  for (const Computation* computation : module.computations()) {
    for (const Instruction* instruction : computation->instructions()) {
      if (seen.insert(instruction->name()).second) {
        names[instruction] = table.Unique(instruction->name());
      } else {
        repeats.push_back(instruction);
      }
    }
  }
  for (const Instruction* repeat : repeats) names[repeat] = table.Unique(repeat->name());
  return names;
}

// Ids count up through the module, which old and new XLA both read. Those of instructions follow
// those of computations, since XlaBuilder renumbers a callee's through one table.
class ModuleWriter {
 public:
  explicit ModuleWriter(const Module& module)
      : module_(module), first_id_(std::ssize(module.computations()) + 1) {}

  absl::StatusOr<pb::HloModuleProto> Write() && {
    for (const Computation* computation : module_.computations()) {
      for (const Instruction* instruction : computation->instructions()) {
        if (instruction->op_name() == "fusion") fused_.insert(instruction->callee(Attr::kCalls));
      }
    }
    for (const Computation* computation : module_.CalleesFirst()) {
      HLOKIT_RETURN_IF_ERROR(WriteComputation(*computation, *proto_.add_computations()));
    }
    proto_.set_name(module_.name());
    proto_.set_entry_computation_name(module_.entry()->name());
    proto_.set_entry_computation_id(computation_ids_.at(module_.entry()));
    HLOKIT_RETURN_IF_ERROR(WriteHeader(module_, proto_));
    return std::move(proto_);
  }

 private:
  int64_t IdOf(const Instruction* instruction) const { return first_id_ + instruction->index(); }

  absl::Status WriteComputation(const Computation& computation, pb::HloComputationProto& proto) {
    proto.set_name(computation.name());
    proto.set_id(proto_.computations_size());
    proto.set_root_id(IdOf(computation.root()));
    proto.set_is_fusion_computation(fused_.contains(&computation));
    HLOKIT_RETURN_IF_ERROR(WriteSignature(computation, *proto.mutable_program_shape()));
    HLOKIT_RETURN_IF_ERROR(WriteExecutionThread(computation, proto));
    HLOKIT_CHECK(proto.MergeFromString(computation.unmodelled().proto_fields));
    for (const Instruction* instruction : computation.instructions()) {
      const absl::Status status = WriteInstruction(*instruction, *proto.add_instructions());
      if (!status.ok()) {
        return instruction->Error(status.code(), status.message(), " (in ", instruction->name(),
                                  ")");
      }
    }
    if (module_.is_scheduled() && !proto.is_fusion_computation()) {
      auto& sequence = (*proto_.mutable_schedule()->mutable_sequences())[proto.id()];
      for (const Instruction* instruction : computation.instructions()) {
        sequence.add_instruction_ids(IdOf(instruction));
      }
    }
    computation_ids_.emplace(&computation, proto.id());
    first_id_ += computation.size();
    return absl::OkStatus();
  }

  absl::Status WriteInstruction(const Instruction& instruction, pb::HloInstructionProto& proto) {
    const Instruction::Unmodelled* unmodelled = instruction.unmodelled();
    if (unmodelled != nullptr &&
        (!unmodelled->text_around_operands.empty() || IsAsyncShorthand(instruction.op_name()))) {
      return Unimplemented("this form of ", instruction.op_name(), " cannot be written as a proto");
    }
    proto.set_name(std::move(names_.at(&instruction)));
    proto.set_opcode(instruction.op_name());
    proto.set_id(IdOf(&instruction));
    HLOKIT_RETURN_IF_ERROR(ShapeToProto(instruction.shape(), *proto.mutable_shape()));
    HLOKIT_RETURN_IF_ERROR(WriteAttributes(instruction, proto));
    WriteReferences(instruction, proto);
    if (instruction.op() == Op::kParameter) {
      proto.set_parameter_number(instruction.parameter_number());
    }
    if (instruction.op() == Op::kConstant) {
      std::span<const Literal> leaves = instruction.literals();
      HLOKIT_RETURN_IF_ERROR(LiteralToProto(instruction.shape(), leaves, *proto.mutable_literal()));
    }
    if (unmodelled != nullptr) RestoreLeftovers(unmodelled->proto_fields, proto);
    return absl::OkStatus();
  }

  void WriteReferences(const Instruction& instruction, pb::HloInstructionProto& proto) const {
    for (const Instruction* operand : instruction.operands()) proto.add_operand_ids(IdOf(operand));
    if (const AttrValue* control = instruction.Find(Attr::kControlPredecessors)) {
      for (const Instruction* before : std::get<std::vector<Instruction*>>(*control)) {
        proto.add_control_predecessor_ids(IdOf(before));
      }
    }
    auto callees = instruction.callees();
    // What a verbatim attribute's words happen to name comes last, and is not called.
    for (const VerbatimAttribute& attribute : instruction.verbatim_attributes()) {
      callees.resize(callees.size() - attribute.computations.size());
    }
    if (instruction.op_name() == "while") std::ranges::reverse(callees);  // The body comes first.
    for (const Computation* callee : callees) {
      proto.add_called_computation_ids(computation_ids_.at(callee));
    }
  }

  const Module& module_;
  pb::HloModuleProto proto_;
  absl::flat_hash_map<const Instruction*, std::string> names_ = UniqueNames(module_);
  absl::flat_hash_set<const Computation*> fused_;
  absl::flat_hash_map<const Computation*, int64_t> computation_ids_;
  int64_t first_id_;  // Of the computation being written.
};

}  // namespace

absl::StatusOr<pb::HloModuleProto> ModuleToProto(const Module& module) {
  return ModuleWriter(module).Write();
}

}  // namespace hlokit
