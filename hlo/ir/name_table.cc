#include "hlo/ir/name_table.h"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

namespace hlokit {
namespace {

std::string Sanitize(std::string_view suggestion) {
  std::string name(suggestion);
  std::ranges::replace_if(
      name, [](char c) { return !absl::ascii_isalnum(c) && c != '.' && c != '-'; }, '_');
  if (name.empty() || !(absl::ascii_isalpha(name[0]) || name[0] == '_')) name.insert(0, "_");
  return name;
}

std::string_view Stem(std::string_view name) {
  const size_t last = name.find_last_not_of("0123456789");
  return name[last] == '.' ? name.substr(0, last) : name;
}

}  // namespace

bool NameTable::Take(std::string_view name) { return !std::exchange(entries_[name].taken, true); }

void NameTable::Reserve(std::string_view name) { Take(name); }

std::string NameTable::Unique(std::string_view suggestion) {
  std::string name = Sanitize(suggestion);
  if (Take(name)) return name;
  const std::string stem(Stem(name));
  do {
    name = absl::StrCat(stem, ".", ++entries_[stem].last_suffix);
  } while (!Take(name));
  return name;
}

}  // namespace hlokit
