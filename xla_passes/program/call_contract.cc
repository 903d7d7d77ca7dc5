#include "xla_passes/program/call_contract.h"

#include <algorithm>
#include <string_view>

#include "hlo/analysis/leaf_offsets.h"
#include "hlo/ir/alias_text.h"
#include "hlo/text/shape_text.h"

namespace hlokit {
namespace {

bool ReadLayouts(const Instruction& call, CallContract& contract) {
  if (call.Find(Attr::kOperandLayoutConstraints) == nullptr) return true;
  std::vector<Shape> shapes;
  Lexer lexer(call.text(Attr::kOperandLayoutConstraints));
  const bool is_read = lexer.Try('{') && lexer.ListUntil('}', [&] {
    return ReadShape(lexer, shapes.emplace_back());
  });
  std::swap(shapes, contract.operand_shapes);
  return is_read &&
         std::ranges::equal(shapes, contract.operand_shapes, &Shape::EqualsIgnoringLayout);
}

bool NamesArray(const Shape& shape, const Dims& index) {
  const Shape* part = shape.Find(index);
  return part != nullptr && part->is_array();
}

bool ReadAliases(const Instruction& call, CallContract& contract) {
  const auto leaves = call.shape().leaves();
  contract.aliased_operands.resize(leaves.size());
  if (call.Find(Attr::kOutputToOperandAliasing) == nullptr) return true;
  const auto aliases = ParseAliases(call.text(Attr::kOutputToOperandAliasing));
  if (!aliases) return false;
  LeafOffsets offsets;
  for (const InputOutputAlias& alias : *aliases) {
    const int64_t operand = alias.parameter_number;
    if (operand < 0 || operand >= call.operand_count() || !alias.parameter_index.empty() ||
        !NamesArray(call.shape(), alias.output_index) ||
        std::ranges::count(contract.aliased_operands, operand) > 0) {
      return false;
    }
    const int leaf = offsets.At(call.shape(), alias.output_index).first;
    if (leaves[leaf]->byte_size() != contract.operand_shapes[operand].byte_size()) return false;
    contract.aliased_operands[leaf] = static_cast<int>(operand);
  }
  return true;
}

}  // namespace

absl::StatusOr<CallContract> ContractOf(const Instruction& call) {
  const auto refuse = [&](std::string_view problem) {
    return call.Error(absl::StatusCode::kInvalidArgument, "the custom call '", call.name(), "' ",
                      problem);
  };
  CallContract contract;
  for (const Instruction* operand : call.operands()) {
    if (operand->shape().is_tuple()) return refuse("cannot take a tuple");
    contract.operand_shapes.push_back(operand->shape());
  }
  if (!ReadLayouts(call, contract)) {
    return refuse("has operand_layout_constraints that do not fit its operands");
  }
  if (!ReadAliases(call, contract)) {
    return refuse("has an output_to_operand_aliasing that does not fit its arrays");
  }
  return contract;
}

}  // namespace hlokit
