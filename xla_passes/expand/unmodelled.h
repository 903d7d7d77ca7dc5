#ifndef HLOKIT_XLA_PASSES_EXPAND_UNMODELLED_H_
#define HLOKIT_XLA_PASSES_EXPAND_UNMODELLED_H_

// Reads the ops that the IR keeps as text, and that the verifier therefore has not checked.

#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/status/status.h"
#include "hlo/ir/instruction.h"

namespace hlokit::expand {

// The text of the verbatim attribute `name`, without any braces around it. Empty if it is absent.
std::string_view AttributeText(const Instruction& op, std::string_view name);

// That attribute, if it is the number of a dimension of the first operand.
std::optional<int64_t> DimensionAttribute(const Instruction& op, std::string_view name);

// An InvalidArgument that reads like the verifier's.
absl::Status Malformed(const Instruction& op, std::string_view complaint);

}  // namespace hlokit::expand

#endif  // HLOKIT_XLA_PASSES_EXPAND_UNMODELLED_H_
