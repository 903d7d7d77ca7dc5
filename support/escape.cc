#include "support/escape.h"

#include <utf8_validity.h>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"

namespace hlokit {
namespace {

constexpr std::string_view kReplacement = "\xEF\xBF\xBD";

std::string RepairUtf8(std::string_view text) {
  std::string repaired;
  while (true) {
    const size_t valid = utf8_range::SpanStructurallyValid(text);
    repaired += text.substr(0, valid);
    if (valid == text.size()) return repaired;
    repaired += kReplacement;
    text.remove_prefix(valid + 1);
  }
}

}  // namespace

std::string Printable(std::string_view text) {
  std::string printable;
  for (const char c : RepairUtf8(text)) {
    if (absl::ascii_iscntrl(c) && c != '\n' && c != '\t') {
      printable += kReplacement;
    } else {
      printable += c;
    }
  }
  return printable;
}

std::string EscapeMarkup(std::string_view text) {
  return absl::StrReplaceAll(
      Printable(text),
      {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}, {"'", "&#39;"}});
}

std::string EscapeMarkdown(std::string_view text) {
  std::string escaped;
  for (const char c : Printable(text)) {
    if (absl::StrContains("\\`*_[]<>|&~$@#", c)) escaped += '\\';
    escaped += c == '\n' ? ' ' : c;
  }
  return escaped;
}

}  // namespace hlokit
