#include "xla_passes/expand/unmodelled.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace hlokit::expand {

std::string_view AttributeText(const Instruction& op, std::string_view name) {
  const auto found = std::ranges::find(op.verbatim_attributes(), name, &VerbatimAttribute::name);
  if (found == op.verbatim_attributes().end()) return "";
  return absl::StripSuffix(absl::StripPrefix(found->text, "{"), "}");
}

std::optional<int64_t> DimensionAttribute(const Instruction& op, std::string_view name) {
  int64_t dimension = 0;
  if (!absl::SimpleAtoi(AttributeText(op, name), &dimension) || dimension < 0 ||
      dimension >= op.operand(0)->shape().rank()) {
    return std::nullopt;
  }
  return dimension;
}

absl::Status Malformed(const Instruction& op, std::string_view complaint) {
  return op.Error(absl::StatusCode::kInvalidArgument,
                  absl::StrCat(op.op_name(), " ", complaint, " (in ", op.name(), ")"));
}

}  // namespace hlokit::expand
