#ifndef HLOKIT_TOOLS_HTML_PAGE_H_
#define HLOKIT_TOOLS_HTML_PAGE_H_

#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"

namespace hlokit {

// A piece of a page, HTML or SVG. Text can only get in by being escaped, so no name from a module
// can become markup.
class Html {
 public:
  struct Attribute {
    Attribute(const char* name, const absl::AlphaNum& value) : name(name), value(value.Piece()) {}
    const char* name;
    std::string value;
  };

  Html() = default;
  static Html Text(std::string_view text);
  static Html Element(const char* tag, std::initializer_list<Attribute> attributes,
                      const Html& content = {});
  static Html Element(const char* tag, std::string_view text);

  Html& operator+=(const Html& more);
  friend Html operator+(Html first, const Html& second) { return first += second; }

  const std::string& markup() const { return markup_; }

 private:
  std::string markup_;
};

// A heading that starts with `>` heads a column of numbers, and is shown without it.
Html HtmlTable(std::initializer_list<std::string_view> headings,
               std::span<const std::vector<Html>> rows);

struct HtmlSection {
  std::string title;
  Html body;
};

// One file that needs no other, no network and no script. Its style sheet has the classes `note`,
// `good`, `warn` and `bad`, and the colours `--ink`, `--faint`, `--line`, `--paper`, `--panel`,
// `--accent`, `--good`, `--warn` and `--bad`, which follow the reader's light or dark theme.
std::string RenderPage(std::string_view title, std::span<const HtmlSection> sections);

}  // namespace hlokit

#endif  // HLOKIT_TOOLS_HTML_PAGE_H_
