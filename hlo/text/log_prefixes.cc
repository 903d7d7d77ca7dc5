#include "hlo/text/log_prefixes.h"

#include <algorithm>
#include <cstddef>

#include "absl/strings/ascii.h"

namespace hlokit {
namespace {

// In `pattern`, 9 stands for any digit.
bool StartsLike(std::string_view text, std::string_view pattern) {
  return std::ranges::equal(text.substr(0, pattern.size()), pattern, [](char c, char wanted) {
    return wanted == '9' ? absl::ascii_isdigit(c) : c == wanted;
  });
}

size_t PrefixLength(std::string_view line) {
  if (line.empty() ||
      !(StartsLike(line.substr(1), "9999 99:99:") || StartsLike(line, "9999-99-99 99:99:"))) {
    return 0;
  }
  return line.find(']') + 1;  // npos + 1 is 0.
}

}  // namespace

std::optional<std::string> BlankLogPrefixes(std::string_view text) {
  std::optional<std::string> blanked;
  for (size_t start = 0; start < text.size();) {
    const size_t end = std::min(text.find('\n', start), text.size());
    if (const size_t length = PrefixLength(text.substr(start, end - start)); length > 0) {
      if (!blanked) blanked.emplace(text);
      blanked->replace(start, length, length, ' ');
    }
    start = end + 1;
  }
  if (!blanked) return std::nullopt;
  if (const size_t header = blanked->find("HloModule "); header != std::string::npos) {
    std::ranges::replace_if(
        blanked->data(), blanked->data() + header, [](char c) { return c != '\n'; }, ' ');
  }
  return blanked;
}

}  // namespace hlokit
