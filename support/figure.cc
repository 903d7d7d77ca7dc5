#include "support/figure.h"

#include "absl/strings/str_format.h"

namespace hlokit {

std::string FormatFigure(double value) {
  if (value < 0.005) return "0";
  if (value < 10 || value >= 1e9) return absl::StrFormat("%.2g", value);
  std::string digits = absl::StrFormat("%.0f", value);
  for (auto end = std::ssize(digits); end > 3; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

std::string Counted(int64_t count, std::string_view noun) {
  return absl::StrFormat("%s %s%s", FormatFigure(static_cast<double>(count)), noun,
                         count == 1 ? "" : "s");
}

}  // namespace hlokit
