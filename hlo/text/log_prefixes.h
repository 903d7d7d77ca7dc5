#ifndef HLOKIT_HLO_TEXT_LOG_PREFIXES_H_
#define HLOKIT_HLO_TEXT_LOG_PREFIXES_H_

#include <optional>
#include <string>
#include <string_view>

namespace hlokit {

// If `text` was copied from a log: a copy in which the lines' prefixes, and all before `HloModule`,
// are spaces, so that lines and columns stay where they are. Knows both of XLA's formats:
//
//   I0521 12:04:45.883483    1509 service.cc:186] HloModule m
//   2024-05-21 12:04:45.883483: I xla/service/service.cc:186] HloModule m
std::optional<std::string> BlankLogPrefixes(std::string_view text);

}  // namespace hlokit

#endif  // HLOKIT_HLO_TEXT_LOG_PREFIXES_H_
