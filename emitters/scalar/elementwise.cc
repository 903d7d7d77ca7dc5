#include "emitters/scalar/elementwise.h"

#include <string_view>
#include <vector>

#include "emitters/scalar/complex_math.h"
#include "emitters/scalar/convert.h"
#include "emitters/scalar/integer_math.h"
#include "emitters/scalar/real_math.h"
#include "hlo/ir/comparison.h"
#include "hlo/ir/float_format.h"
#include "support/check.h"

namespace hlokit {
namespace {

using enum ElementType;

Comparison ComparisonOf(const Instruction& compare) {
  const std::string_view direction = compare.text(Attr::kDirection);
  if (direction == "EQ") return Comparison::kEqual;
  if (direction == "NE") return Comparison::kNotEqual;
  if (direction == "LT") return Comparison::kLess;
  if (direction == "LE") return Comparison::kLessOrEqual;
  return direction == "GT" ? Comparison::kGreater : Comparison::kGreaterOrEqual;
}

// An integer that orders as -NaN < -inf < ... < -0 < +0 < ... < inf < NaN.
Value TotalOrderKey(Value x) {
  const FloatFormat& format = FormatOf(x.type());
  if (!format.has_sign) return AsUnsigned(x);
  const Value bits = AsSigned(x);
  const int last = BitWidth(x.type()) - 1;
  const Value key = bits ^ AsSigned(AsUnsigned(bits >> last) >> 1);
  if (format.specials != FloatFormat::Specials::kNanNegativeZero) return key;
  const Value wide = Cast(key, kS32);
  return Select(Equal(key, -1), wide.Integer(INT32_MIN), wide);
}

Value EmitCompare(const Instruction& compare, Value a, Value b) {
  const Comparison comparison = ComparisonOf(compare);
  if (a.type() != b.type()) {
    const ElementType common = IsComplex(a.type()) ? kC128 : kF64;
    a = Convert(a, common);
    b = Convert(b, common);
  }
  if (IsComplex(a.type())) {
    // By the real parts, and by the imaginary ones where those are equal.
    const Value real[] = {RealPart(a), RealPart(b)};
    const Value imaginary[] = {ImaginaryPart(a), ImaginaryPart(b)};
    const Value on_tie = Compare(comparison, imaginary[0], imaginary[1]);
    const Value otherwise = Compare(comparison, real[0], real[1]);
    return Select(Equal(real[0], real[1]), on_tie, otherwise);
  }
  const FloatOrder order = IsFloat(a.type()) ? OrderOf(compare) : FloatOrder::kPartial;
  if (order == FloatOrder::kTotal) {
    const Value left = TotalOrderKey(a);
    return Compare(comparison, left, TotalOrderKey(b));
  }
  const Value x = Widen(a);
  const Value y = Widen(b);
  const Value holds = Compare(comparison, x, y);
  if (order == FloatOrder::kPartial) return holds;
  const Value nans[] = {IsNan(x), IsNan(y)};
  const Value ranks[] = {Convert(nans[0], kS32), Convert(nans[1], kS32)};
  const Value by_rank = Compare(comparison, ranks[0], ranks[1]);
  return Select(nans[0] | nans[1], by_rank, holds);
}

// f32 has over twice the bits of f16 and bf16, so rounding these results twice changes nothing, and
// the 16-bit instructions agree with it.
Value EmitHalfArithmetic(Op op, Value a, Value b) {
  if (op == Op::kAdd) return a + b;
  if (op == Op::kSubtract) return a - b;
  return op == Op::kMultiply ? a * b : Value();
}

Value EmitFloatArithmetic(Op op, Value a, Value b) {
  const ElementType type = a.type();
  if (BitWidth(type) == 16) {
    if (const Value result = EmitHalfArithmetic(op, a, b); !result.is_null()) return result;
  }
  const Value wide = Widen(a);
  const Value result = RealOp(op, wide, b.is_null() ? b : Widen(b));
  return result.is_null() || result.type() == kPred ? result : Convert(result, type);
}

// A c128 is the one type that no integer is as wide as.
Values ToWords(Value value) {
  if (value.type() != kC128) return {AsUnsigned(value)};
  return {AsUnsigned(RealPart(value)), AsUnsigned(ImaginaryPart(value))};
}

}  // namespace

Value EmitArithmetic(Op op, Value a, Value b) {
  const ElementType type = a.type();
  const Value result = IsComplex(type) ? ComplexOp(op, a, b)
                       : IsFloat(type) ? EmitFloatArithmetic(op, a, b)
                                       : IntegerOp(op, a, b);
  HLOKIT_CHECK(!result.is_null(), "the verifier let ", OpName(op), " take ", ElementTypeName(type));
  return result;
}

Value EmitMultiplyAdd(Value sum, Value a, Value b) {
  a = Convert(a, sum.type());
  b = Convert(b, sum.type());
  if (IsFloat(sum.type())) return sum.builder().Intrinsic("llvm.fma", sum.type(), {a, b, sum});
  return EmitArithmetic(Op::kAdd, sum, EmitArithmetic(Op::kMultiply, a, b));
}

Value EmitElementwise(const Instruction& instruction, std::span<const Value> operands) {
  const ElementType type = instruction.shape().type();
  // XLA lets floats of different precisions meet.
  const auto operand = [&](size_t i) {
    return i < operands.size() ? Convert(operands[i], type) : Value();
  };
  switch (instruction.op()) {
    case Op::kClamp: {
      const Value values[] = {operand(0), operand(1), operand(2)};
      return EmitArithmetic(Op::kMinimum, EmitArithmetic(Op::kMaximum, values[0], values[1]),
                            values[2]);
    }
    case Op::kCompare:
      return EmitCompare(instruction, operands[0], operands[1]);
    case Op::kComplex: {
      const Value real = Convert(operands[0], ComponentType(type));
      return MakeComplex(real, Convert(operands[1], ComponentType(type)));
    }
    case Op::kConvert:
      return operand(0);
    case Op::kFma: {
      const Value values[] = {Widen(operand(2)), Widen(operand(0)), Widen(operand(1))};
      return Convert(EmitMultiplyAdd(values[0], values[1], values[2]), type);
    }
    case Op::kReducePrecision:
      return ReducePrecision(operand(0), instruction.integer(Attr::kExponentBits),
                             instruction.integer(Attr::kMantissaBits));
    case Op::kSelect: {
      const Value if_true = operand(1);
      return Select(operands[0], if_true, operand(2));
    }
    case Op::kStochasticConvert:
      return StochasticConvert(operands[0], operands[1], type);
    case Op::kAbs:
    case Op::kImag:
    case Op::kIsFinite:
    case Op::kReal:
      return Convert(EmitArithmetic(instruction.op(), operands[0]), type);
    default: {
      const Value first = operand(0);
      return EmitArithmetic(instruction.op(), first, operand(1));
    }
  }
}

Value EmitConstant(Builder& builder, const Literal& literal) {
  if (!IsComplex(literal.type())) return builder.Bits(literal.type(), literal.GetBits(0));
  const ElementType part = ComponentType(literal.type());
  const Value real = builder.Bits(part, EncodeFloat(part, literal.GetComplex(0).real()));
  return MakeComplex(real, builder.Bits(part, EncodeFloat(part, literal.GetComplex(0).imag())));
}

Values EmitScalarComputation(const Computation& computation, std::span<const Value> arguments) {
  std::vector<Value> known(computation.size());
  const auto operands_of = [&](const Instruction& instruction) {
    Values operands;
    for (const Instruction* operand : instruction.operands()) {
      operands.push_back(known[operand->index()]);
    }
    return operands;
  };
  for (const Instruction* instruction : computation.instructions()) {
    const ElementType type = instruction->shape().type();
    Value& value = known[instruction->index()];
    if (instruction->op() == Op::kParameter) {
      value = Convert(arguments[instruction->parameter_number()], type);
    } else if (instruction->op() == Op::kConstant) {
      value = EmitConstant(arguments[0].builder(), instruction->literal());
    } else if (instruction->op() == Op::kBitcastConvert) {
      value = JoinBits(operands_of(*instruction), type);
    } else if (instruction != computation.root()) {
      value = EmitElementwise(*instruction, operands_of(*instruction));
    }
  }
  return operands_of(*computation.root());
}

Values EmitCombiner(const Computation& combiner, std::span<const Value> accumulators,
                    std::span<const Value> values) {
  Values arguments(accumulators.begin(), accumulators.end());
  arguments.insert(arguments.end(), values.begin(), values.end());
  Values results = EmitScalarComputation(combiner, arguments);
  for (size_t i = 0; i < results.size(); ++i) {
    results[i] = Convert(results[i], accumulators[i].type());
  }
  return results;
}

Value JoinBits(std::span<const Value> pieces, ElementType type) {
  if (pieces.size() == 1) return Bitcast(pieces[0], type);
  if (type == kC128) {
    const Value real = JoinBits(pieces.first(pieces.size() / 2), kF64);
    return MakeComplex(real, JoinBits(pieces.last(pieces.size() / 2), kF64));
  }
  Value whole;
  for (size_t i = 0; i < pieces.size(); ++i) {
    const Value piece = Cast(AsUnsigned(pieces[i]), UnsignedType(BitWidth(type)));
    whole = i == 0 ? piece : whole | piece << (i * BitWidth(pieces[i].type()));
  }
  return Bitcast(whole, type);
}

Value PickBits(Value whole, Value piece, ElementType type) {
  const Values words = ToWords(whole);
  const int word_bits = BitWidth(words[0].type());
  const Value position = Cast(piece, kU32) * BitWidth(type);
  const Value word =
      words.size() == 1 ? words[0] : Select(position < word_bits, words[0], words[1]);
  // The mask keeps a piece number that is out of range from shifting too far.
  const Value shifted = word >> Cast(position & (word_bits - 1), word.type());
  return Bitcast(Cast(shifted, UnsignedType(BitWidth(type))), type);
}

}  // namespace hlokit
