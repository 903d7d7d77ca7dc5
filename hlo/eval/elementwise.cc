#include "hlo/eval/elementwise.h"

#include <algorithm>
#include <cmath>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

#include "hlo/eval/complex_math.h"
#include "hlo/eval/convert.h"
#include "hlo/eval/integer_math.h"
#include "hlo/eval/real_math.h"
#include "hlo/ir/attribute.h"
#include "hlo/ir/comparison.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/op.h"

namespace hlokit::eval {
namespace {

ScalarFunction RealArithmetic(Op op, ElementType type) {
  const RealFunction f = RealFunctionOf(op);
  if (f == nullptr) return nullptr;
  return [=](Scalar a, Scalar b, Scalar) {
    return FromReal(type, f(ToReal(type, a), ToReal(type, b)));
  };
}

ScalarFunction ComplexArithmetic(Op op, ElementType type) {
  const ComplexFunction f = ComplexFunctionOf(op);
  if (f == nullptr) return nullptr;
  // A real result is the low half of the complex one.
  return [=](Scalar a, Scalar b, Scalar) {
    return FromComplex(type, f(ToComplex(type, a), ToComplex(type, b)));
  };
}

ScalarFunction IntegerArithmetic(Op op, ElementType type) {
  const bool is_pred_sum = type == ElementType::kPred && op == Op::kAdd;
  const IntegerFunction f = IntegerFunctionOf(is_pred_sum ? Op::kOr : op);
  if (f == nullptr) return nullptr;
  return [f, integer = IntegerType(type)](Scalar a, Scalar b, Scalar) {
    return Scalar{integer.Wrap(f(integer, integer.Wrap(a.low), integer.Wrap(b.low)))};
  };
}

ScalarFunction Arithmetic(Op op, ElementType type) {
  if (IsFloat(type)) return RealArithmetic(op, type);
  if (IsComplex(type)) return ComplexArithmetic(op, type);
  return IntegerArithmetic(op, type);
}

// Which orderings of its operands make a comparison true.
struct Direction {
  explicit Direction(std::string_view name)
      : less(name == "LT" || name == "LE" || name == "NE"),
        equal(name == "EQ" || name == "LE" || name == "GE"),
        greater(name == "GT" || name == "GE" || name == "NE"),
        unordered(name == "NE") {}

  Scalar operator()(std::partial_ordering order) const {
    if (std::is_lt(order)) return {less};
    if (std::is_gt(order)) return {greater};
    return {std::is_eq(order) ? equal : unordered};
  }

  bool less;
  bool equal;
  bool greater;
  bool unordered;
};

ScalarFunction Comparison(const Instruction& compare, ElementType type) {
  const Direction holds(compare.text(Attr::kDirection));
  if (IsComplex(type)) {
    return [=](Scalar a, Scalar b, Scalar) {
      const Complex x = ToComplex(type, a);
      const Complex y = ToComplex(type, b);
      return holds(std::pair(x.real(), x.imag()) <=> std::pair(y.real(), y.imag()));
    };
  }
  if (IsFloat(type) && OrderOf(compare) == FloatOrder::kTotal) {
    return [=](Scalar a, Scalar b, Scalar) {
      return holds(TotalOrderKey(type, a) <=> TotalOrderKey(type, b));
    };
  }
  if (IsFloat(type) && OrderOf(compare) == FloatOrder::kWeak) {
    return [=](Scalar a, Scalar b, Scalar) {
      const double x = ToReal(type, a);
      const double y = ToReal(type, b);
      return holds(std::isunordered(x, y) ? std::isnan(x) <=> std::isnan(y) : x <=> y);
    };
  }
  if (IsFloat(type)) {
    return [=](Scalar a, Scalar b, Scalar) { return holds(ToReal(type, a) <=> ToReal(type, b)); };
  }
  return [holds, integer = IntegerType(type)](Scalar a, Scalar b, Scalar) {
    return holds(integer.is_signed ? integer.SignExtend(a.low) <=> integer.SignExtend(b.low)
                                   : integer.ZeroExtend(a.low) <=> integer.ZeroExtend(b.low));
  };
}

ScalarFunction Clamp(ElementType type) {
  return [max = Arithmetic(Op::kMaximum, type), min = Arithmetic(Op::kMinimum, type)](
             Scalar low, Scalar x, Scalar high) { return min(max(low, x, {}), high, {}); };
}

ScalarFunction StochasticConversion(const Instruction& instruction, ElementType from) {
  if (!IsFloat(from) || !IsInteger(instruction.shape().type())) return nullptr;
  const IntegerType random_type(instruction.operand(1)->shape().type());
  const IntegerType to(instruction.shape().type());
  return [=](Scalar x, Scalar random, Scalar) {
    return StochasticConvert(ToReal(from, x), random_type, random.low, to);
  };
}

}  // namespace

ScalarFunction ScalarFunctionOf(const Instruction& instruction) {
  if (!IsElementwise(instruction.op()) || !instruction.shape().is_array()) return nullptr;
  const ElementType from = instruction.operand(0)->shape().type();
  const ElementType to = instruction.shape().type();
  switch (instruction.op()) {
    case Op::kClamp:
      return Clamp(to);
    case Op::kCompare:
      return Comparison(instruction, from);
    case Op::kComplex:
      return [=](Scalar a, Scalar b, Scalar) {
        return FromComplex(to, {ToReal(from, a), ToReal(from, b)});
      };
    case Op::kConvert:
      return [convert = Converter(from, to)](Scalar x, Scalar, Scalar) { return convert(x); };
    case Op::kFma:
      return [=](Scalar a, Scalar b, Scalar c) {
        const auto single = [=](Scalar x) { return static_cast<float>(ToReal(to, x)); };
        return FromReal(to, to == ElementType::kF64
                                ? std::fma(ToReal(to, a), ToReal(to, b), ToReal(to, c))
                                : std::fma(single(a), single(b), single(c)));
      };
    case Op::kIsFinite:
      return [=](Scalar x, Scalar, Scalar) { return Scalar{std::isfinite(ToReal(from, x))}; };
    case Op::kReducePrecision:
      return [from, exponent = instruction.integer(Attr::kExponentBits),
              mantissa = instruction.integer(Attr::kMantissaBits)](Scalar x, Scalar, Scalar) {
        return ReducePrecision(from, x, exponent, mantissa);
      };
    case Op::kSelect:
      return [](Scalar predicate, Scalar a, Scalar b) { return predicate.low != 0 ? a : b; };
    case Op::kStochasticConvert:
      return StochasticConversion(instruction, from);
    default:
      return Arithmetic(instruction.op(), from);
  }
}

Literal Elementwise(const Instruction& instruction, std::span<const Literal* const> operands) {
  const ScalarFunction f = ScalarFunctionOf(instruction);
  // The last operand stands in for absent ones, and a scalar is read at every position.
  const auto operand = [&](size_t i) {
    const Literal& literal = *operands[std::min(i, operands.size() - 1)];
    return [reader = Reader(literal), step = literal.shape().rank() == 0 ? 0 : 1](int64_t at) {
      return reader[at * step];
    };
  };
  const auto a = operand(0);
  const auto b = operand(1);
  const auto c = operand(2);
  Literal result(instruction.shape());
  const Writer writer(result);
  for (int64_t i = 0, size = result.size(); i < size; ++i) writer.Set(i, f(a(i), b(i), c(i)));
  return result;
}

}  // namespace hlokit::eval
