#ifndef HLOKIT_SUPPORT_ESCAPE_H_
#define HLOKIT_SUPPORT_ESCAPE_H_

#include <string>
#include <string_view>

// Names, paths and messages come from other people's files. These keep them text in each kind of
// output. Every result is valid UTF-8: a byte that is not becomes U+FFFD.
namespace hlokit {

// For a terminal: control characters, but for newlines and tabs, become U+FFFD as well.
std::string Printable(std::string_view text);

// For XML and HTML, between tags or as the value of an attribute.
std::string EscapeMarkup(std::string_view text);

// For one line of Markdown, or the cell of a table.
std::string EscapeMarkdown(std::string_view text);

}  // namespace hlokit

#endif  // HLOKIT_SUPPORT_ESCAPE_H_
