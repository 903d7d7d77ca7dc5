#include "hlo/input/surroundings.h"

#include <algorithm>
#include <cstddef>

#include "absl/functional/function_ref.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "hlo/text/lexer.h"
#include "hlo/text/log_prefixes.h"

namespace hlokit {
namespace {

constexpr size_t kNone = std::string_view::npos;
// Enough to tell a header, or a binary file.
constexpr size_t kSampleSize = 1024;

std::string_view RestOfLine(std::string_view text, size_t start) {
  return text.substr(start, text.find('\n', start) - start);
}

// The start of the first line from `start` on that `matches`.
size_t FindLine(std::string_view text, size_t start,
                absl::FunctionRef<bool(std::string_view line)> matches) {
  while (start < text.size()) {
    const std::string_view line = RestOfLine(text, start);
    if (matches(absl::StripAsciiWhitespace(line))) return start;
    start += line.size() + 1;
  }
  return kNone;
}

void Blank(std::string& text, size_t start, size_t end) {
  for (size_t i = start; i < std::min(end, text.size()); ++i) {
    if (text[i] != '\n') text[i] = ' ';
  }
}

// Whether a module starts at `start`, rather than a sentence about one: `HloModule m, a=b`.
bool IsHeader(std::string_view text, size_t start) {
  Lexer lexer(text.substr(start, kSampleSize));
  std::string_view name;
  if (!lexer.TryWord("HloModule") || !absl::ascii_isspace(lexer.PeekAdjacent()) ||
      !lexer.Value(name)) {
    return false;
  }
  if (lexer.Try(',')) return !lexer.Word().empty() && lexer.Try('=');
  return lexer.PeekAdjacent() == '\0' || absl::StrContains(lexer.TextFrom(0), '\n') ||
         lexer.TryWord("ENTRY");
}

// A sentence can end as a bare header does, so the last before any instruction is taken.
size_t FindHeader(std::string_view text, size_t start) {
  size_t header = kNone;
  size_t first_body = kNone;
  for (size_t at = text.find("HloModule", start); at < first_body;
       at = text.find("HloModule", at + 1)) {
    if (!IsHeader(text, at)) continue;
    if (header == kNone) first_body = std::min(text.find("parameter(", at), text.find("ROOT", at));
    header = at;
  }
  return header;
}

bool IsFence(std::string_view line) { return line.starts_with("```") || line.starts_with("~~~"); }

// Skims one computation, and what is said about it after its brace.
bool SkipComputation(Lexer& lexer) {
  std::string_view part;
  if (!lexer.Name(part)) return false;
  if (lexer.Peek() == '(') {
    if (!lexer.Bracketed(part) || !lexer.Try("->")) return false;
    lexer.Word();
    if (!lexer.Bracketed(part)) return false;
    if (lexer.PeekAdjacent() == '{' && !lexer.Bracketed(part)) return false;
  }
  if (lexer.Peek() != '{' || !lexer.Bracketed(part) || !absl::StrContains(part, '=')) return false;
  while (lexer.Try(',')) {
    if (!lexer.Value(part)) return false;
  }
  return true;
}

// Where the computations from ENTRY on end.
size_t FindEndOfModule(std::string_view text, size_t start) {
  const size_t entry =
      FindLine(text, start, [](std::string_view line) { return line.starts_with("ENTRY "); });
  if (entry == kNone) return kNone;
  Lexer lexer(text.substr(entry));
  lexer.TryWord("ENTRY");
  size_t end = kNone;
  while (SkipComputation(lexer)) end = entry + lexer.Mark();
  return end;
}

// Without a header, the HLO is in the first fenced block.
size_t FindFencedStart(std::string_view text) {
  const size_t fence = FindLine(text, 0, IsFence);
  return fence == kNone ? 0 : fence + RestOfLine(text, fence).size();
}

}  // namespace

std::optional<std::string> BlankSurroundings(std::string_view text) {
  if (absl::StrContains(text.substr(0, kSampleSize), '\0')) return std::nullopt;
  std::string blanked(text);
  BlankXlaLogPrefixes(blanked);
  const bool starts_clean = Lexer(text).TryWord("HloModule");
  const size_t header = starts_clean ? Lexer(text).Mark() : FindHeader(blanked, 0);
  if (header != kNone && !starts_clean) {
    // A quoted string is more than a module with surroundings.
    if (absl::StrContains(RestOfLine(text, header), "\\nENTRY ")) return std::nullopt;
    BlankPrefixesLikeThatOf(header, blanked);
  }
  const size_t start = header != kNone ? header : FindFencedStart(blanked);
  if (!starts_clean) Blank(blanked, 0, start);

  // In a file that starts clean, what follows the module is more likely damage than a log.
  size_t end = FindLine(blanked, start, IsFence);
  if (blanked != text) end = std::min(end, FindEndOfModule(blanked, start));
  if (end != kNone) Blank(blanked, end, FindHeader(blanked, end));
  if (blanked == text) return std::nullopt;
  return blanked;
}

}  // namespace hlokit
