#include "support/byte_size.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace hlokit {
namespace {

constexpr std::string_view kPrefixes = "KMGTPE";

std::optional<double> UnitSize(std::string_view unit) {
  if (unit.empty() || unit == "B") return 1;
  const size_t prefix = kPrefixes.find(unit.front());
  if (prefix == std::string_view::npos) return std::nullopt;
  unit.remove_prefix(1);
  if (unit == "B") return std::pow(1000.0, prefix + 1);
  if (unit.empty() || unit == "I" || unit == "IB") return std::pow(1024.0, prefix + 1);
  return std::nullopt;
}

}  // namespace

std::string FormatBytes(int64_t bytes) {
  if (bytes < 1024) return absl::StrCat(bytes, " B");
  double amount = static_cast<double>(bytes) / 1024;
  size_t prefix = 0;
  for (; amount >= 1024; ++prefix) amount /= 1024;
  return absl::StrFormat("%.1f %ciB", amount, kPrefixes[prefix]);
}

std::optional<int64_t> ParseBytes(std::string_view text) {
  const size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  const std::optional<double> unit =
      UnitSize(absl::AsciiStrToUpper(absl::StripAsciiWhitespace(text.substr(digits))));
  double amount = 0;
  if (!unit || !absl::SimpleAtod(text.substr(0, digits), &amount)) return std::nullopt;
  if (amount * *unit >= 0x1p63) return std::nullopt;
  return static_cast<int64_t>(amount * *unit);
}

}  // namespace hlokit
