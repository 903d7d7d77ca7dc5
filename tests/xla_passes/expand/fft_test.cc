#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "catch2/catch_test_macros.hpp"
#include "tests/xla_passes/expand/expansion_check.h"

namespace hlokit {
namespace {

std::string Fft(RandomStream& random, std::string_view kind, bool is_double, Dims dims,
                const Dims& lengths) {
  dims.insert(dims.end(), lengths.begin(), lengths.end());
  const char* complex = is_double ? "c128" : "c64";
  const bool is_real = kind.ends_with("RFFT");
  const std::string signal = ShapeText(random,
                                       !is_real    ? complex
                                       : is_double ? "f64"
                                                   : "f32",
                                       dims);
  if (is_real && dims.back() > 0) dims.back() = dims.back() / 2 + 1;
  const std::string spectrum = ShapeText(random, complex, dims);
  const bool inverse = kind.starts_with("I");
  return ModuleOf(
      inverse ? signal : spectrum, "fft", {inverse ? spectrum : signal},
      absl::StrCat("fft_type=", kind, ", fft_length={", absl::StrJoin(lengths, ","), "}"));
}

// Allows some twenty roundings of a typical element of the result.
void CheckFft(RandomStream& random, const Dims& batch, const Dims& lengths) {
  double size = 1;
  for (const int64_t length : lengths) size *= static_cast<double>(std::max<int64_t>(length, 1));
  for (const std::string_view kind : {"FFT", "IFFT", "RFFT", "IRFFT"}) {
    const bool is_double = random.Below(2) == 0;
    const double typical = std::pow(size, kind.starts_with("I") ? -0.5 : 0.5);
    CheckExpansion(Fft(random, kind, is_double, batch, lengths),
                   {.absolute = typical * (is_double ? 2e-14 : 2e-6), .relative = 0});
  }
}

TEST_CASE("fft of every short length") {
  RandomStream random(1);
  for (int n = 0; n <= 36; ++n) CheckFft(random, OneOf<Dims>(random, {{}, {3}, {2, 1}}), {n});
}

TEST_CASE("fft of long, mixed and prime lengths") {
  RandomStream random(2);
  for (const int n : {127, 131, 256, 257, 2 * 131, 360, 17 * 19, 1009, 4096}) {
    CheckFft(random, {2}, {n});
  }
}

TEST_CASE("fft over two and three dimensions") {
  RandomStream random(3);
  for (const Dims& lengths : std::vector<Dims>{
           {4, 6}, {5, 1}, {1, 7}, {131, 3}, {2, 137}, {18, 18}, {3, 4, 5}, {6, 1, 2}, {0, 4}}) {
    CheckFft(random, OneOf<Dims>(random, {{}, {2}}), lengths);
  }
  CheckFft(random, {0}, {4, 4});
}

TEST_CASE("fft takes a launch for each factor of 16, and one for its roots") {
  RandomStream random(4);
  CHECK(CountOf(*Expanded(Fft(random, "RFFT", false, {8}, {256})), Op::kFusion) == 3);
  CHECK(CountOf(*Expanded(Fft(random, "IFFT", false, {8}, {1 << 24})), Op::kFusion) == 7);
  // A prime: three transforms of 2^21, the roots and the chirp.
  const auto prime = Expanded(Fft(random, "FFT", false, {}, {1'000'003}));
  CHECK(CountOf(*prime, Op::kFusion) == 3 * 6 + 2);
  CHECK(SizeOf(*prime) < 1000);
}

}  // namespace
}  // namespace hlokit
