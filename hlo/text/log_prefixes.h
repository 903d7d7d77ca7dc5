#ifndef HLOKIT_HLO_TEXT_LOG_PREFIXES_H_
#define HLOKIT_HLO_TEXT_LOG_PREFIXES_H_

#include <cstddef>
#include <string>

// Turn what a log has put before each line into spaces, so that lines and columns stay where they
// are. Cost: linear.
namespace hlokit {

// XLA's own two formats, whose file names differ from line to line:
//
//   I0521 12:04:45.883483    1509 service.cc:186] HloModule m
//   2024-05-21 12:04:45.883483: I xla/service/service.cc:186] HloModule m
void BlankXlaLogPrefixes(std::string& text);

// Any other, in the lines below the offset `header`. The prefix is what the header's line and the
// next have in common, if any number stands for any other:
//
//   2024-05-21T12:04:45.8834830Z [rank3]: HloModule m
//   > HloModule m
void BlankPrefixesLikeThatOf(size_t header, std::string& text);

}  // namespace hlokit

#endif  // HLOKIT_HLO_TEXT_LOG_PREFIXES_H_
