#ifndef HLOKIT_HLO_INPUT_SURROUNDINGS_H_
#define HLOKIT_HLO_INPUT_SURROUNDINGS_H_

#include <optional>
#include <string>
#include <string_view>

namespace hlokit {

// If the HLO in `text` was copied from a log, a chat or a bug report: a copy in which what came
// along is spaces, so that lines and columns stay where they are. That is the text above and below,
// a Markdown fence, and a prefix on each line.
//
// A second module stays, for the parser to refuse. This guesses, so it is for text that does not
// parse as it is. Cost: linear.
std::optional<std::string> BlankSurroundings(std::string_view text);

}  // namespace hlokit

#endif  // HLOKIT_HLO_INPUT_SURROUNDINGS_H_
