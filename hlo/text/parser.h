#ifndef HLOKIT_HLO_TEXT_PARSER_H_
#define HLOKIT_HLO_TEXT_PARSER_H_

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "hlo/ir/module.h"

namespace hlokit {

struct ParseOptions {
  // What errors name as their place.
  std::string file = "<text>";
  // If set, receives located remarks on input that is accepted but doubtful.
  std::vector<std::string>* warnings = nullptr;
};

// Reads and verifies HLO text. An error is InvalidArgument, as `file:line:column: cause`.
absl::StatusOr<std::unique_ptr<Module>> ParseModule(std::string_view text,
                                                    const ParseOptions& options = {});

}  // namespace hlokit

#endif  // HLOKIT_HLO_TEXT_PARSER_H_
