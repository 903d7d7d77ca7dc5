#ifndef HLOKIT_HLO_IR_ALIAS_TEXT_H_
#define HLOKIT_HLO_IR_ALIAS_TEXT_H_

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "hlo/ir/module.h"

namespace hlokit {

// The module attribute `input_output_alias={ {0}: (1, {}, may-alias), {1}: (0, {2}) }`.
std::optional<std::vector<InputOutputAlias>> ParseAliases(std::string_view text);
std::string PrintAliases(std::span<const InputOutputAlias> aliases);

}  // namespace hlokit

#endif  // HLOKIT_HLO_IR_ALIAS_TEXT_H_
