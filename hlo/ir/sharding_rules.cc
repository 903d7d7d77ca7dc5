#include "hlo/ir/sharding_rules.h"

#include <algorithm>
#include <charconv>
#include <system_error>

#include "absl/strings/strip.h"
#include "hlo/ir/rule_checks.h"

namespace hlokit {
namespace {

Dims TakeIntegers(std::string_view& text) {
  Dims values;
  do {
    absl::ConsumePrefix(&text, " ");
    int64_t value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc()) break;
    values.push_back(value);
    text.remove_prefix(end - text.data());
  } while (absl::ConsumePrefix(&text, ","));
  return values;
}

// Saturates.
int64_t SaturatingProduct(const Dims& factors) {
  __int128_t product = 1;
  for (const int64_t factor : factors) {
    product = std::clamp<__int128_t>(product * factor, 0, kMaxElements);
  }
  return static_cast<int64_t>(product);
}

// `2,2]<=[2,2]T(1,0)` or `2,2]0,1,2,3`.
absl::Status CheckTileAssignment(std::string_view text) {
  const Dims tiles = TakeIntegers(text);
  if (!absl::ConsumePrefix(&text, "]")) return absl::OkStatus();
  const bool is_iota = absl::ConsumePrefix(&text, "<=[");
  const Dims numbers = TakeIntegers(text);
  if (numbers.empty()) return absl::OkStatus();
  const int64_t devices = is_iota ? SaturatingProduct(numbers) : std::ssize(numbers);
  HLOKIT_REQUIRE(SaturatingProduct(tiles) == devices, "has a sharding with ",
                 SaturatingProduct(tiles), " tiles but ", devices, " devices");
  if (!absl::ConsumePrefix(&text, "]T(")) return absl::OkStatus();
  const Dims permutation = TakeIntegers(text);
  HLOKIT_RETURN_IF_ERROR(
      CheckCount(permutation.size(), numbers.size(), "dimensions in its sharding's transpose"));
  return CheckDimensionNumbers(permutation, static_cast<int>(numbers.size()),
                               "its sharding's transpose");
}

}  // namespace

absl::Status CheckSharding(std::string_view text) {
  constexpr std::string_view kStart = "{devices=[";
  for (size_t at = text.find(kStart); at != std::string_view::npos;
       at = text.find(kStart, at + 1)) {
    HLOKIT_RETURN_IF_ERROR(CheckTileAssignment(text.substr(at + kStart.size())));
  }
  return absl::OkStatus();
}

}  // namespace hlokit
