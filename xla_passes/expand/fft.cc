// Fourier transforms of any length in O(n log n): a Stockham pass, which is one kernel, for each
// small factor, and Bluestein's convolution for a length that has a large prime factor.

#include <algorithm>
#include <bit>
#include <cstdint>
#include <map>
#include <numbers>
#include <string_view>

#include "support/arithmetic.h"
#include "xla_passes/expand/expansions.h"
#include "xla_passes/expand/structure.h"

namespace hlokit::expand {
namespace {

using enum ElementType;

// A pass of radix r takes r products an element. Factors share a pass up to the first limit; for a
// prime beyond the second, three transforms of at least twice the length cost less.
constexpr int64_t kMaxCompositeRadix = 16;
constexpr int64_t kMaxPrimeRadix = 127;
// Bluestein's chirp squares an index.
constexpr int64_t kMaxLength = int64_t{1} << 31;

// Radices that multiply to n, unless it has a prime factor beyond kMaxPrimeRadix.
Dims Radices(int64_t n) {
  Dims primes;
  for (int64_t p = 2; p <= kMaxPrimeRadix; ++p) {
    for (; n % p == 0; n /= p) primes.insert(primes.begin(), p);
  }
  Dims radices;
  for (const int64_t p : primes) {
    const auto room =
        std::ranges::find_if(radices, [p](int64_t r) { return r * p <= kMaxCompositeRadix; });
    if (room == radices.end()) {
      radices.push_back(p);
    } else {
      *room *= p;
    }
  }
  return radices;
}

// exp(-2 pi i k / n), for s64 k in [0, n). Whole quarter turns are taken out in integers, which
// makes the multiples of i exact and leaves at most an eighth of a turn to evaluate, in f64.
Value RootOfUnity(Value k, int64_t n, ElementType type) {
  const Value quarters = (k * 8 + n) / (2 * n);
  const Value whole = quarters * n;
  const Value angle =
      Convert(whole - k * 4, kF64) * (std::numbers::pi / 2 / static_cast<double>(n));
  const Value cosine = Convert(Unary(Op::kCosine, angle), ComponentType(type));
  const Value sine = Convert(Unary(Op::kSine, angle), ComponentType(type));
  const Value rest = Binary(Op::kComplex, cosine, sine);
  const Value times_minus_i = Binary(Op::kComplex, sine, -cosine);
  const Value turned = Select(Compare(quarters & 1, "EQ", 0), rest, times_minus_i);
  const Value keeps_sign = Compare(quarters & 2, "EQ", 0);
  return Select(keeps_sign, turned, -turned);
}

// An array whose last pass is not stored yet, so that what follows it can join its kernel.
struct Signal {
  Value Stored() const { return ends_in_pass ? Store(value, "pass") : value; }

  Value value;
  bool ends_in_pass = false;
};

class Transformer {
 public:
  Transformer(Computation& computation, ElementType type)
      : computation_(computation), type_(type) {}

  // Does not divide an inverse by its length.
  Signal Along(Signal x, int64_t d, bool inverse) {
    const Dims dims = x.value.dims();
    const int64_t n = dims[d];
    x.value = Reshape(
        x.value, {Product(std::span(dims).first(d)), n, Product(std::span(dims).subspan(d + 1))});
    const Dims radices = Radices(n);
    const bool is_smooth = Product(radices) == n;
    x = is_smooth ? Stockham(x, inverse) : Bluestein(x, inverse);
    x.value = Reshape(x.value, dims);
    return x;
  }

 private:
  // This and what follows transform the middle dimension of [outer, n, inner].
  Signal Stockham(Signal x, bool inverse) {
    int64_t length = 1;
    for (const int64_t radix : Radices(x.value.dim(1))) {
      x = {.value = Pass(x.Stored(), length, radix, inverse), .ends_in_pass = true};
      length *= radix;
    }
    return x;
  }

  // `x` holds n / length transforms side by side, that of every (n / length)-th input from the s-th
  // on as the s-th. Joins them `radix` at a time, into m longer ones:
  //
  //   joined[s][k] = sum over j < radix of exp(-2 pi i j k m / n) x[s + j m][k mod length]
  Value Pass(Value x, int64_t length, int64_t radix, bool inverse) {
    const int64_t n = x.dim(1);
    const int64_t m = n / (length * radix);
    const Value j = Iota(computation_, IndexType(n * radix), {radix, length * radix}, 0);
    const Value k = Iota(computation_, j.type(), j.dims(), 1);
    Value weights = Emit(computation_, Op::kGather, {Roots(n), j * k * m % n},
                         {{Attr::kOffsetDims, Dims()},
                          {Attr::kCollapsedSliceDims, Dims{0}},
                          {Attr::kStartIndexMap, Dims{0}},
                          {Attr::kIndexVectorDim, int64_t{2}},
                          {Attr::kSliceSizes, Dims{1}}});
    if (inverse) weights = Conjugate(weights);

    // outer, j, s, k / length, k mod length, inner
    const Dims terms = {x.dim(0), radix, m, radix, length, x.dim(2)};
    weights = Broadcast(Reshape(weights, {radix, radix, length}), terms, {1, 3, 4});
    const Value parts = Reshape(x, {x.dim(0), radix, m, length, x.dim(2)});
    return Reshape(Sum(Broadcast(parts, terms, {0, 1, 2, 4, 5}) * weights, {1}), x.dims());
  }

  // With c[t] = exp(-pi i t^2 / n), 2 j k = j^2 + k^2 - (k - j)^2 gives
  //
  //   X[k] = c[k] * sum over j of (x[j] c[j]) conj(c[k - j]),
  //
  // a convolution. It may be cyclic, of any size from 2 n - 1 on, and so take three transforms.
  Signal Bluestein(Signal x, bool inverse) {
    const int64_t n = x.value.dim(1);
    const auto size = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(2 * n - 1)));
    const Value t = Iota(computation_, kS64, {n});
    Value chirp = Store(RootOfUnity(t * t % (2 * n), 2 * n, type_), "chirp");
    if (inverse) chirp = Conjugate(chirp);
    const auto times = [](Value lines, Value line) {
      return lines * Broadcast(line, lines.dims(), {1});
    };

    const Value negative_side = Reverse(Slice(chirp, 0, 1, n), {0});
    const Value filter = Conjugate(Concatenate({PadTo(chirp, 0, size - n + 1), negative_side}, 0));
    Signal response = Stockham({Reshape(filter, {1, size, 1})}, /*inverse=*/false);
    response.value = Reshape(response.value, {size}) / size;

    x.value = PadTo(times(x.value, chirp), 1, size);
    x = Stockham(x, /*inverse=*/false);
    x.value = times(x.value, response.Stored());
    x = Stockham(x, /*inverse=*/true);
    x.value = times(Slice(x.value, 1, 0, n), chirp);
    return x;
  }

  // All n-th roots of unity, in memory.
  Value Roots(int64_t n) {
    if (!roots_.contains(n)) {
      roots_.emplace(n, Store(RootOfUnity(Iota(computation_, kS64, {n}), n, type_), "roots"));
    }
    return roots_.at(n);
  }

  Computation& computation_;
  ElementType type_;
  std::map<int64_t, Value> roots_;
};

// The spectrum of a real signal of length n, from its first half: X[n - k] = conj(X[k]).
Value WholeSpectrum(Value half, int64_t n) {
  const int64_t last = half.rank() - 1;
  const int64_t missing = n - half.dim(last);
  if (missing == 0) return half;
  return Concatenate({half, Conjugate(Reverse(Slice(half, last, 1, missing + 1), {last}))}, last);
}

}  // namespace

bool CanExpandFft(const Instruction& op) {
  return std::ranges::max(op.dims(Attr::kFftLength)) <= kMaxLength;
}

Values ExpandFft(const Instruction& op, const Values& operands) {
  const std::string_view kind = op.text(Attr::kFftType);
  const bool inverse = kind == "IFFT" || kind == "IRFFT";
  const Dims& lengths = op.dims(Attr::kFftLength);
  const int64_t last = op.shape().rank() - 1;
  const ElementType type = inverse ? operands[0].type() : op.shape().type();

  Transformer transform(operands[0].computation(), type);
  Signal x = {Convert(operands[0], type)};
  // The last dimension is transformed next to the real signal, where its lines are symmetric.
  if (!inverse) {
    x = transform.Along(x, last, inverse);
    x.value = Slice(x.value, last, 0, op.shape().dim(last));
  }
  for (int64_t d = last + 1 - std::ssize(lengths); d < last; ++d) {
    x = transform.Along(x, d, inverse);
  }
  if (!inverse) return {x.value};

  if (kind == "IRFFT") x = {WholeSpectrum(x.Stored(), lengths.back())};
  const Value sums = transform.Along(x, last, inverse).value;
  return {(kind == "IRFFT" ? Real(sums) : sums) / Product(lengths)};
}

}  // namespace hlokit::expand
