#include "tools/html/page.h"

#include "absl/strings/strip.h"
#include "support/escape.h"

namespace hlokit {
namespace {

constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; --ink: #1c2330; --faint: #5c6675; --line: #c5ccd6;
  --paper: #fff; --panel: #f3f5f8; --accent: #1f5fbf; --good: #1a7540; --warn: #9a5b00;
  --bad: #c0262d; }
@media (prefers-color-scheme: dark) {
  :root { --ink: #e2e6ec; --faint: #9aa4b2; --line: #485160; --paper: #14181f; --panel: #1f252f;
    --accent: #79b0ff; --good: #62c88c; --warn: #e8ad4e; --bad: #ff8085; }
}
body { margin: 1.5em auto; padding: 0 1.5em; max-width: 82em; color: var(--ink);
  background: var(--paper); font: 15px/1.45 system-ui, sans-serif; overflow-wrap: anywhere; }
h2 { margin-top: 1.6em; border-bottom: 1px solid var(--line); }
a { color: var(--accent); }
nav a { margin-right: 1em; }
code { font: 13px ui-monospace, monospace; }
table { margin: .6em 0; border-collapse: collapse; }
th, td { padding: .15em 1.2em .15em 0; border-bottom: 1px solid var(--line); text-align: left;
  vertical-align: top; }
th { white-space: nowrap; }
.number { text-align: right; font-variant-numeric: tabular-nums; white-space: nowrap; }
details { margin: .4em 0; }
summary { cursor: pointer; }
.note { color: var(--faint); }
.good { color: var(--good); }
.warn { color: var(--warn); }
.bad { color: var(--bad); }
.drawing { overflow: auto; max-height: 90vh; border: 1px solid var(--line); border-radius: 6px; }
.drawing svg { display: block; font: 12px ui-monospace, monospace; }
.drawing text { fill: currentColor; white-space: pre; }
.drawing rect { fill: var(--panel); stroke: currentColor; }
.drawing path { fill: none; stroke: var(--faint); }
.drawing .plain { color: var(--ink); }
</style>
)";

}  // namespace

Html Html::Text(std::string_view text) {
  Html html;
  html.markup_ = EscapeMarkup(text);
  return html;
}

Html Html::Element(const char* tag, std::initializer_list<Attribute> attributes,
                   const Html& content) {
  Html html;
  absl::StrAppend(&html.markup_, "<", tag);
  for (const auto& [name, value] : attributes) {
    absl::StrAppend(&html.markup_, " ", name, "=\"", EscapeMarkup(value), "\"");
  }
  absl::StrAppend(&html.markup_, ">", content.markup_, "</", tag, ">");
  return html;
}

Html Html::Element(const char* tag, std::string_view text) { return Element(tag, {}, Text(text)); }

Html& Html::operator+=(const Html& more) {
  markup_ += more.markup_;
  return *this;
}

Html HtmlTable(std::initializer_list<std::string_view> headings,
               std::span<const std::vector<Html>> rows) {
  const auto cell = [&](const char* tag, size_t column, const Html& content) {
    return headings.begin()[column].starts_with('>')
               ? Html::Element(tag, {{"class", "number"}}, content)
               : Html::Element(tag, {}, content);
  };
  Html head;
  for (size_t column = 0; const std::string_view heading : headings) {
    head += cell("th", column++, Html::Text(absl::StripPrefix(heading, ">")));
  }
  Html table = Html::Element("tr", {}, head);
  for (const std::vector<Html>& row : rows) {
    Html cells;
    for (size_t column = 0; column < headings.size(); ++column) {
      cells += cell("td", column, row.at(column));
    }
    table += Html::Element("tr", {}, cells) + Html::Text("\n");
  }
  return Html::Element("table", {}, table);
}

std::string RenderPage(std::string_view title, std::span<const HtmlSection> sections) {
  Html links;
  Html body;
  for (int number = 0; const HtmlSection& section : sections) {
    const std::string id = absl::StrCat("section-", number++);
    links += Html::Element("a", {{"href", "#" + id}}, Html::Text(section.title)) + Html::Text(" ");
    body +=
        Html::Element("section", {{"id", id}}, Html::Element("h2", section.title) + section.body) +
        Html::Text("\n");
  }
  Html top = Html::Element("title", title) + Html::Element("h1", title);
  if (sections.size() > 1) top += Html::Element("nav", {}, links);
  return absl::StrCat(kHead, top.markup(), "\n", body.markup(), "</html>\n");
}

}  // namespace hlokit
