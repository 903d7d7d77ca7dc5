#include "hlo/eval/supported.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "hlo/analysis/scan.h"
#include "hlo/analysis/single_device.h"
#include "hlo/data/capacity.h"
#include "hlo/eval/elementwise.h"
#include "hlo/ir/attribute.h"
#include "hlo/ir/dot_algorithm.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/op.h"
#include "hlo/ir/op_table.h"
#include "hlo/ir/shape.h"
#include "support/status_macros.h"

namespace hlokit::eval {
namespace {

// The custom call that stood for `topk` before there was such an op.
bool IsTopKCall(const Instruction& call) {
  if (call.text(Attr::kCustomCallTarget) != "TopK" || call.operand_count() != 1) return false;
  const Shape& input = call.operand(0)->shape();
  if (input.rank() == 0 || IsComplex(input.type()) || call.shape().elements().empty()) return false;
  Dims dims = input.dims();
  const Shape& values = call.shape().elements()[0];
  if (values.rank() != input.rank() || values.dims().back() > dims.back()) return false;
  dims.back() = values.dims().back();
  return call.shape().EqualsIgnoringLayout(
      Shape::Tuple({Shape::Array(input.type(), dims), Shape::Array(ElementType::kS32, dims)}));
}

bool HasKnownGenerator(const Instruction& generator) {
  const Shape& state = generator.operand(0)->shape();
  const ElementType output = generator.shape().elements()[1].type();
  return state.type() == ElementType::kU64 && state.rank() == 1 &&
         (state.dim(0) == 2 || state.dim(0) == 3) && (IsInteger(output) || IsFloat(output));
}

// What keeps `instruction` from running, to follow the words "cannot run".
std::optional<std::string> Obstacle(const Instruction& instruction) {
  const auto unless = [&](bool supported, const auto&... detail) -> std::optional<std::string> {
    if (supported) return std::nullopt;
    return absl::StrCat(instruction.op_name(), detail...);
  };
  const Shape& shape = instruction.shape();
  if (shape.is_dynamic()) return "dynamic dimensions";
  if (IsElementwise(instruction.op())) {
    return unless(ScalarFunctionOf(instruction) != nullptr, " from ",
                  ElementTypeName(instruction.operand(0)->shape().type()), " to ",
                  ElementTypeName(shape.type()));
  }
  if (HasTrait(instruction.op(), Trait::kCollective)) {
    return unless(InvolvesOneDevice(instruction), " over several devices");
  }
  switch (instruction.op()) {
    case Op::kConvolution:
    case Op::kDot: {
      const absl::Status honoured = DotAlgorithmOf(instruction).status();
      return unless(honoured.ok(), ": ", honoured.message());
    }
    case Op::kCustomCall:
      return unless(
          IsAnnotation(instruction) || IsAllocation(instruction) || IsTopKCall(instruction), " to ",
          instruction.text(Attr::kCustomCallTarget));
    case Op::kGetDimensionSize:
      return unless(!instruction.operand(0)->shape().is_dynamic(), " of a dynamic array");
    case Op::kRngBitGenerator:
      return unless(HasKnownGenerator(instruction), " giving ", shape.ToStringWithoutLayout());
    case Op::kRngGetAndUpdateState:
      return unless(shape.type() == ElementType::kU64 && shape.element_count() == 2,
                    " with a state other than u64[2]");
    case Op::kScan:
      return unless(ScansArrays(instruction), " of tuples");
    case Op::kTopk:
      return unless(!IsComplex(instruction.operand(0)->shape().type()), " of complex numbers");
    default:
      return unless(instruction.op() != Op::kUnknown);
  }
}

// Appends the instructions of every computation that `instructions` reach.
void AddCallees(std::vector<const Instruction*>& instructions) {
  absl::flat_hash_set<const Computation*> seen;
  for (size_t i = 0; i < instructions.size(); ++i) {
    for (const Computation* callee : instructions[i]->callees()) {
      if (!seen.insert(callee).second) continue;
      instructions.insert(instructions.end(), callee->instructions().begin(),
                          callee->instructions().end());
    }
  }
}

absl::Status CheckAll(std::vector<const Instruction*> instructions) {
  AddCallees(instructions);
  std::vector<std::pair<const Instruction*, std::string>> firsts;
  absl::flat_hash_map<std::string, int64_t> counts;
  for (const Instruction* instruction : instructions) {
    const std::optional<std::string> obstacle = Obstacle(*instruction);
    if (obstacle && ++counts[*obstacle] == 1) firsts.emplace_back(instruction, *obstacle);
  }
  std::ranges::stable_sort(firsts, {},
                           [](const auto& first) { return first.first->location().line; });
  std::vector<std::string> lines;
  for (const auto& [instruction, obstacle] : firsts) {
    std::string line = absl::StrCat("the interpreter cannot run ", obstacle);
    if (counts[obstacle] > 1) absl::StrAppend(&line, " (and ", counts[obstacle] - 1, " more)");
    lines.emplace_back(instruction->Error(absl::StatusCode::kUnimplemented, line).message());
  }
  if (!lines.empty()) return Unimplemented(absl::StrJoin(lines, "\n"));
  for (const Instruction* instruction : instructions) {
    HLOKIT_RETURN_IF_ERROR(CheckFitsInMemory(*instruction));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckSupported(const Computation& computation) {
  return CheckAll({computation.instructions().begin(), computation.instructions().end()});
}

absl::Status CheckSupported(const Instruction& instruction) { return CheckAll({&instruction}); }

}  // namespace hlokit::eval
