#include "hlo/text/printer.h"

#include <cstddef>
#include <optional>
#include <vector>

#include "absl/strings/str_cat.h"
#include "hlo/ir/attribute_table.h"
#include "hlo/text/attribute_text.h"
#include "hlo/text/literal_text.h"
#include "hlo/text/shape_text.h"

namespace hlokit {
namespace {

void AppendVerbatim(std::string& out, const VerbatimAttribute& attribute) {
  absl::StrAppend(&out, ", ", attribute.name, "=", attribute.text);
}

void AppendOperands(std::string& out, const Instruction& instruction) {
  if (instruction.op() == Op::kParameter) {
    return absl::StrAppend(&out, instruction.parameter_number());
  }
  if (instruction.op() == Op::kConstant) {
    return AppendConstant(out, instruction.shape(), instruction.constant());
  }
  const Instruction::Unmodelled* unmodelled = instruction.unmodelled();
  const bool verbatim = unmodelled != nullptr && std::ssize(unmodelled->text_around_operands) ==
                                                     instruction.operand_count() + 1;
  for (int i = 0; i < instruction.operand_count(); ++i) {
    if (verbatim) {
      out += unmodelled->text_around_operands[i];
    } else if (i > 0) {
      out += ", ";
    }
    (out += '%') += instruction.operand(i)->name();
  }
  if (verbatim) out += unmodelled->text_around_operands.back();
}

// Text has no spelling for the padding of a scalar.
bool IsSpelled(const Attribute& attribute) {
  const auto* padding = std::get_if<std::vector<PadDim>>(&attribute.value);
  return padding == nullptr || !padding->empty();
}

void AppendAttributes(std::string& out, const Instruction& instruction) {
  std::span<const VerbatimAttribute> verbatim = instruction.verbatim_attributes();
  int position = 0;
  for (const Attribute& attribute : instruction.attributes()) {
    for (; !verbatim.empty() && verbatim.front().position <= position;
         verbatim = verbatim.subspan(1)) {
      AppendVerbatim(out, verbatim.front());
    }
    ++position;
    if (!IsSpelled(attribute)) continue;
    const AttrInfo& info = InfoOf(attribute.key);
    absl::StrAppend(&out, ", ", info.name, "=");
    AppendAttrValue(out, info.kind, attribute.value);
  }
  for (const VerbatimAttribute& attribute : verbatim) AppendVerbatim(out, attribute);
}

void AppendInstruction(std::string& out, const Instruction& instruction) {
  absl::StrAppend(&out, "%", instruction.name(), " = ");
  instruction.shape().AppendTo(out, /*with_layout=*/true);
  absl::StrAppend(&out, " ", instruction.op_name(), "(");
  AppendOperands(out, instruction);
  out += ')';
  AppendAttributes(out, instruction);
}

void AppendComputation(std::string& out, const Computation& computation) {
  absl::StrAppend(&out, "%", computation.name(), " (");
  for (const Instruction* parameter : computation.parameters()) {
    absl::StrAppend(&out, parameter->parameter_number() > 0 ? ", " : "", parameter->name(), ": ");
    parameter->shape().AppendTo(out, /*with_layout=*/false);
  }
  out += ") -> ";
  computation.root()->shape().AppendTo(out, /*with_layout=*/false);
  out += " {\n";
  for (const Instruction* instruction : computation.instructions()) {
    out += instruction == computation.root() ? "  ROOT " : "  ";
    AppendInstruction(out, *instruction);
    out += '\n';
  }
  out += '}';
  for (const VerbatimAttribute& attribute : computation.unmodelled().attributes) {
    AppendVerbatim(out, attribute);
  }
  out += '\n';
}

// Whether the attribute describes an entry that the module no longer has.
bool IsStale(const Module& module, const VerbatimAttribute& attribute) {
  if (attribute.name != "entry_computation_layout") return false;
  const std::optional<EntryLayout> layout = EntryLayout::Parse(attribute.text);
  return layout && !layout->Fits(*module.entry());
}

}  // namespace

std::string PrintModule(const Module& module) {
  std::string out = absl::StrCat("HloModule ", module.name());
  for (const VerbatimAttribute& attribute : module.attributes()) {
    if (!IsStale(module, attribute)) AppendVerbatim(out, attribute);
  }
  out += '\n';
  if (const std::string& tables = module.unmodelled().stack_frames; !tables.empty()) {
    absl::StrAppend(&out, "\n", tables, "\n");
  }

  const std::vector<Computation*> order = module.CalleesFirst();
  for (const Computation* computation : order) {
    const bool marked = computation == module.entry() &&
                        (module.has_explicit_entry() || computation != order.back());
    out += marked ? "\nENTRY " : "\n";
    AppendComputation(out, *computation);
  }
  return out;
}

std::string PrintInstruction(const Instruction& instruction) {
  std::string out;
  AppendInstruction(out, instruction);
  return out;
}

}  // namespace hlokit
