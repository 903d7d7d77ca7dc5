#include "hlo/data/random_arguments.h"

#include <algorithm>
#include <cmath>

#include "hlo/data/capacity.h"
#include "hlo/data/demands.h"
#include "hlo/data/random_stream.h"
#include "hlo/data/scatter_indices.h"
#include "hlo/ir/attribute.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/float_format.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/op.h"
#include "hlo/ir/shape.h"
#include "support/status_macros.h"

namespace hlokit {
namespace {

constexpr int64_t kOneIndexOutsideIn = 16;

template <typename T>
struct Range {
  T low;
  T high;
};

// Both ends belong to it. It stops at the largest int64_t.
Range<int64_t> RangeOf(ElementType type) {
  if (type == ElementType::kPred) return {0, 1};
  const bool is_signed = IsSignedInteger(type);
  const int64_t max = INT64_MAX >> (63 - std::min(BitWidth(type) - (is_signed ? 1 : 0), 63));
  return {is_signed ? -max - 1 : 0, max};
}

Range<double> FloatRange(ElementType type, const InputDemand& demand) {
  if (demand.has(InputDemand::kAboveOne)) return {1, 3};
  if (demand.has(InputDemand::kNearOne)) return {0.97, 1.03};
  if (demand.has(InputDemand::kPositive) || !FormatOf(type).has_sign) return {0.05, 1};
  // The variance 1 / fan_in keeps a sum as large as its inputs. Types of a byte would underflow.
  const bool is_weight = demand.fan_in > 3 && BitWidth(type) > 8;
  const double bound = is_weight ? std::sqrt(3 / static_cast<double>(demand.fan_in)) : 1;
  return {-bound, bound};
}

void SetReal(Literal& literal, int64_t i, double value) {
  if (IsComplex(literal.type())) return literal.SetComplex(i, value);
  literal.SetFloat(i, value);
}

void FillFloats(Literal& literal, const InputDemand& demand, RandomStream& random) {
  const Shape& shape = literal.shape();
  const int64_t n = shape.rank() >= 2 ? shape.dims().back() : 0;
  const bool is_dominant =
      demand.has(InputDemand::kDominant) && n > 0 && shape.dim(shape.rank() - 2) == n;
  Range<double> range = FloatRange(ComponentType(shape.type()), demand);
  if (is_dominant) range = {-0.5 / static_cast<double>(n), 0.5 / static_cast<double>(n)};
  const auto next = [&] { return random.Between(range.low, range.high); };
  const bool is_complex = IsComplex(shape.type());
  for (int64_t i = 0, size = literal.size(); i < size; ++i) {
    if (is_dominant && i % n == i / n % n) {
      SetReal(literal, i, random.Between(1, 2));
    } else if (is_complex) {
      literal.SetComplex(i, {next(), next()});
    } else {
      literal.SetFloat(i, next());
    }
  }
}

int64_t RandomInteger(const InputDemand& demand, Range<int64_t> type, RandomStream& random) {
  Range<int64_t> range{-8, 63};
  if (demand.has(InputDemand::kLoopControl) || demand.has(InputDemand::kPositive)) {
    range = {1, 8};
    if (demand.index_limit > 0) range = {0, std::min<int64_t>(demand.index_limit - 1, 8)};
  } else if (demand.index_limit > 0) {
    range = {0, demand.index_limit - 1};
    if (!demand.has(InputDemand::kCompared) && random.Below(kOneIndexOutsideIn) == 0) {
      range = random.Below(2) == 0 ? Range<int64_t>{-3, -1}
                                   : Range<int64_t>{demand.index_limit, demand.index_limit + 2};
    }
  }
  const int64_t low = std::clamp(range.low, type.low, type.high);
  return low + random.Below(std::clamp(range.high, type.low, type.high) - low + 1);
}

void FillScatterIndices(Literal& literal, const InputDemand& demand, RandomStream& random) {
  const int64_t max = RangeOf(literal.type()).high;
  std::vector<int64_t> indices = PromisedIndices(*demand.scatter, max, random);
  if (demand.has(InputDemand::kRearranged) || std::ssize(indices) != literal.size()) {
    // Values a whole window apart stay unique in any arrangement, and sorted in most.
    int64_t step = 1;
    const Dims extents = ScatterExtents(*demand.scatter);
    for (const int64_t d : demand.scatter->dims(Attr::kScatterDimsToOperandDims)) {
      step = std::max(step, extents[d]);
    }
    indices.resize(literal.size());
    for (int64_t i = 0; i < literal.size(); ++i) indices[i] = i * step;
  }
  for (int64_t i = 0; i < literal.size(); ++i) literal.SetInteger(i, std::min(indices[i], max));
}

// The infinity of that sign, or else the finite value nearest to it.
double Extreme(ElementType type, double sign) {
  const FloatFormat& format = FormatOf(type);
  if (format.specials == FloatFormat::Specials::kIeee) return sign * HUGE_VAL;
  if (!format.has_sign && sign < 0) return DecodeFloat(type, 0);
  const uint64_t ones = (uint64_t{1} << (format.exponent_bits + format.mantissa_bits)) - 1;
  const bool is_nan = format.specials == FloatFormat::Specials::kNanAllOnes;
  return sign * DecodeFloat(type, is_nan ? ones - 1 : ones);
}

// Sets the scalar `literal`, which is zero, to the x with op(x, y) = y. False if it knows none.
bool SetNeutral(Literal& literal, Op op) {
  const ElementType type = literal.type();
  const bool is_integral = !IsFloat(ComponentType(type));
  switch (op) {
    case Op::kAdd:
    case Op::kOr:
    case Op::kXor:
      return true;
    case Op::kMultiply:
      is_integral ? literal.SetInteger(0, 1) : SetReal(literal, 0, 1);
      return true;
    case Op::kMaximum:
      is_integral ? literal.SetInteger(0, RangeOf(type).low)
                  : SetReal(literal, 0, Extreme(ComponentType(type), -1));
      return true;
    case Op::kMinimum:
      is_integral ? literal.SetInteger(0, IsSignedInteger(type) ? RangeOf(type).high : -1)
                  : SetReal(literal, 0, Extreme(ComponentType(type), 1));
      return true;
    case Op::kAnd:
      if (is_integral) literal.SetInteger(0, -1);
      return is_integral;
    default:
      return false;
  }
}

Literal RandomLiteral(const Shape& shape, const InputDemand& demand, RandomStream random) {
  Literal literal(shape);
  if (literal.size() == 0) return literal;
  if (demand.reducer != nullptr && literal.size() == 1 &&
      SetNeutral(literal, demand.reducer->op())) {
    return literal;
  }
  if (IsFloat(ComponentType(shape.type()))) {
    FillFloats(literal, demand, random);
  } else if (demand.scatter != nullptr) {
    FillScatterIndices(literal, demand, random);
  } else {
    const Range<int64_t> type = RangeOf(shape.type());
    for (int64_t i = 0, size = literal.size(); i < size; ++i) {
      literal.SetInteger(i, RandomInteger(demand, type, random));
    }
  }
  return literal;
}

}  // namespace

absl::StatusOr<std::vector<Literal>> RandomArguments(const Module& module, uint64_t seed) {
  for (const Instruction* parameter : module.entry()->parameters()) {
    HLOKIT_RETURN_IF_ERROR(CheckFitsInMemory(*parameter));
  }
  const std::vector<InputDemand> demands = ArgumentDemands(module);
  RandomStream seeds(seed);
  std::vector<Literal> arguments;
  for (const Instruction* parameter : module.entry()->parameters()) {
    for (const Shape* leaf : parameter->shape().leaves()) {
      arguments.push_back(
          RandomLiteral(*leaf, demands[arguments.size()], RandomStream(seeds.Next())));
    }
  }
  return arguments;
}

}  // namespace hlokit
