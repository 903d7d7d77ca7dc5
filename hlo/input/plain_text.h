#ifndef HLOKIT_HLO_INPUT_PLAIN_TEXT_H_
#define HLOKIT_HLO_INPUT_PLAIN_TEXT_H_

#include <optional>
#include <string>
#include <string_view>

// Undoes what editors, shells and browsers do to text. Each function gives nothing if there is
// nothing to undo, keeps line numbers, and has linear cost.
namespace hlokit {

// From UTF-16 or UTF-32 of either byte order, with or without a byte-order mark; and from UTF-8
// with one.
std::optional<std::string> ToPlainUtf8(std::string_view bytes);

// Ends lines with `\n`, turns non-breaking and other typographic spaces into plain ones, and drops
// zero-width ones and a terminal's colours. Strings keep such spaces until one has been seen
// outside a string.
std::optional<std::string> ToPlainSpacing(std::string_view text);

}  // namespace hlokit

#endif  // HLOKIT_HLO_INPUT_PLAIN_TEXT_H_
