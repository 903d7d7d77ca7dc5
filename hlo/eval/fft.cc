#include "hlo/eval/fft.h"

#include <complex>
#include <cstdint>
#include <numbers>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "hlo/eval/convert.h"
#include "hlo/eval/index_space.h"
#include "hlo/eval/scalar.h"
#include "hlo/ir/attribute.h"
#include "hlo/ir/shape.h"

namespace hlokit::eval {
namespace {

int64_t SmallestFactor(int64_t n) {
  for (int64_t factor = 2; factor * factor <= n; ++factor) {
    if (n % factor == 0) return factor;
  }
  return n;
}

// out[k] = sum of in[j * stride] w^(jk) over j < n, where w = roots[stride] and n = out.size().
// Cooley and Tukey: with n = p m, that is the sum over r < p of w^(rk) times element k mod m of
// the transform of in[r], in[r + p], ...
void Transform(const Complex* in, int64_t stride, std::span<const Complex> roots,
               std::span<Complex> out, std::span<Complex> scratch) {
  const auto n = static_cast<int64_t>(out.size());
  if (n == 1) {
    out[0] = in[0];
    return;
  }
  const int64_t p = SmallestFactor(n);
  const int64_t m = n / p;
  for (int64_t r = 0; r < p; ++r) {
    Transform(in + r * stride, stride * p, roots, scratch.subspan(r * m, m), out.subspan(r * m, m));
  }
  for (int64_t k = 0; k < n; ++k) {
    out[k] = scratch[k % m];
    for (int64_t r = 1; r < p; ++r) out[k] += roots[r * k % n * stride] * scratch[r * m + k % m];
  }
}

struct Array {
  Dims dims;
  std::vector<Complex> values;
};

// Transforms lines of length `n` along dimension `d`, and keeps the first `kept` elements of each.
// Lines that are shorter are the first half of a real signal's spectrum, and mirror to the rest.
Array TransformAlong(const Array& input, int d, int64_t n, int64_t kept, bool inverse) {
  std::vector<Complex> roots(n);
  const double angle = (inverse ? 2 : -2) * std::numbers::pi / static_cast<double>(n);
  for (int64_t k = 0; k < n; ++k) roots[k] = std::polar(1.0, angle * static_cast<double>(k));
  const double divisor = inverse ? static_cast<double>(n) : 1;

  Array output{.dims = input.dims};
  output.dims[d] = kept;
  output.values.resize(Product(output.dims));
  const View from = View::Of(input.dims);
  const View to = View::Of(output.dims);
  Dims lines = input.dims;
  const int64_t given = std::exchange(lines[d], 1);
  std::vector<Complex> line(n);
  std::vector<Complex> spectrum(n);
  std::vector<Complex> scratch(n);
  ForEachPosition(lines, from, to, [&](int64_t read, int64_t write) {
    for (int64_t k = 0; k < n; ++k) {
      line[k] = k < given ? input.values[read + k * from.strides[d]] : std::conj(line[n - k]);
    }
    Transform(line.data(), 1, roots, spectrum, scratch);
    for (int64_t k = 0; k < kept; ++k) {
      output.values[write + k * to.strides[d]] = spectrum[k] / divisor;
    }
  });
  return output;
}

}  // namespace

Literal Fft(const Instruction& fft, const Literal& operand) {
  const Shape& shape = fft.shape();
  if (operand.size() == 0 || shape.element_count() == 0) return Literal(shape);
  const Dims& lengths = fft.dims(Attr::kFftLength);
  const std::string_view type = fft.text(Attr::kFftType);
  const bool inverse = type == "IFFT" || type == "IRFFT";
  Array array{operand.shape().dims(), Widen<Complex>(operand)};
  // The last dimension goes last: only then is each of its lines the spectrum of a real signal.
  int d = shape.rank() - static_cast<int>(lengths.size());
  for (const int64_t length : lengths) {
    array = TransformAlong(array, d, length, shape.dim(d), inverse);
    ++d;
  }
  return Narrow(array.values, shape);
}

}  // namespace hlokit::eval
