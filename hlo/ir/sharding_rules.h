#ifndef HLOKIT_HLO_IR_SHARDING_RULES_H_
#define HLOKIT_HLO_IR_SHARDING_RULES_H_

#include <string_view>

#include "absl/status/status.h"

namespace hlokit {

// Checks that each tile assignment in the text of a sharding has one device for each tile. Forms
// that we do not know pass.
absl::Status CheckSharding(std::string_view text);

}  // namespace hlokit

#endif  // HLOKIT_HLO_IR_SHARDING_RULES_H_
