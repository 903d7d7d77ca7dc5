#include "hlo/ir/constant.h"

#include <algorithm>
#include <cstddef>
#include <random>
#include <utility>

namespace hlokit {
namespace {

// FNV-1a, because Abseil's hashes differ from run to run.
uint64_t StableHash(std::string_view text) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const unsigned char c : text) hash = (hash ^ c) * 0x100000001b3;
  return hash;
}

Literal StandIn(const Shape& shape, std::mt19937_64& random) {
  const auto next_float = [&] {
    return 0.25 + 0.75 * 0x1p-53 * static_cast<double>(random() >> 11);
  };
  Literal literal(shape);
  const ElementType type = shape.type();
  const int value_bits = BitWidth(type) - (IsSignedInteger(type) ? 1 : 0);
  const uint64_t mask = type == ElementType::kPred ? 1 : (1U << std::clamp(value_bits, 1, 3)) - 1;
  for (int64_t i = 0, size = literal.size(); i < size; ++i) {
    if (IsComplex(type)) {
      literal.SetComplex(i, {next_float(), next_float()});
    } else if (IsFloat(type)) {
      literal.SetFloat(i, next_float());
    } else {
      literal.SetBits(i, random() & mask);
    }
  }
  return literal;
}

}  // namespace

Constant::Constant(Literal literal) { leaves_.push_back(std::move(literal)); }

Constant::Constant(Shape shape, std::vector<std::optional<Literal>> given, std::string_view seed) {
  if (std::ranges::all_of(given, [](const auto& leaf) { return leaf.has_value(); })) {
    for (std::optional<Literal>& leaf : given) leaves_.push_back(*std::move(leaf));
    return;
  }
  shape_ = std::move(shape);
  given_ = std::move(given);
  seed_ = StableHash(seed);
}

std::span<const Literal> Constant::leaves() const {
  if (!is_elided()) return leaves_;
  absl::call_once(filled_, [this] {
    std::mt19937_64 random(seed_);
    const std::vector<const Shape*> shapes = shape_.leaves();
    for (size_t i = 0; i < shapes.size(); ++i) {
      leaves_.push_back(given_[i] ? *given_[i] : StandIn(*shapes[i], random));
    }
  });
  return leaves_;
}

const Literal* Constant::given(int leaf) const {
  if (!is_elided()) return &leaves_[leaf];
  return given_[leaf] ? &*given_[leaf] : nullptr;
}

int Constant::leaf_count() const {
  return static_cast<int>(is_elided() ? given_.size() : leaves_.size());
}

}  // namespace hlokit
