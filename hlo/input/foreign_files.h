#ifndef HLOKIT_HLO_INPUT_FOREIGN_FILES_H_
#define HLOKIT_HLO_INPUT_FOREIGN_FILES_H_

#include <optional>
#include <string>
#include <string_view>

namespace hlokit {

// For bytes that did not parse as HLO text: what they are instead, and what to do about it, as in
// `this is LLVM IR, not HLO. ...`. Nothing if they look like HLO with a mistake in it.
std::optional<std::string> DescribeForeignFile(std::string_view bytes);

// For the same bytes: whether they are StableHLO, as text or as bytecode.
bool IsStableHlo(std::string_view bytes);

}  // namespace hlokit

#endif  // HLOKIT_HLO_INPUT_FOREIGN_FILES_H_
