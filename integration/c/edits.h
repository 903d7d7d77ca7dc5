#ifndef HLOKIT_INTEGRATION_C_EDITS_H_
#define HLOKIT_INTEGRATION_C_EDITS_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "integration/c/hlokit.h"

namespace hlokit {

struct Edit {
  HlokitEditKind kind;
  std::string computation;
  std::string instruction;
};

// The edits that turn one module into another, as hlokit.h describes them. They are found by
// comparing the two, so no pass has to keep a log.
//
// An instruction stays if the other module has one of its name, in the same computation, that
// differs at most in its operands and control predecessors. A computation stays if its parameters
// do; the body of a fusion, which XLA ties to its caller, only if all of it and its caller stay.
// Names thus only decide how few the edits are, and never whether they are right.
//
// Needs:  two HloModuleProtos that WriteProto wrote.
// Errors: Unimplemented if the entry is replaced or a schedule appears, which no edit expresses.
// Cost:   linear.
absl::StatusOr<std::vector<Edit>> FindEdits(std::string_view before, std::string_view after);

}  // namespace hlokit

#endif  // HLOKIT_INTEGRATION_C_EDITS_H_
