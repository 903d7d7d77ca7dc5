#include "hlo/builder/builder.h"

#include <algorithm>
#include <limits>
#include <string>
#include <utility>

#include "hlo/ir/verifier.h"
#include "support/arithmetic.h"
#include "support/check.h"
#include "support/status_macros.h"

namespace hlokit::build {
namespace {

Value EmitElementwise(Op op, Values operands, const std::vector<Attribute>& attributes = {}) {
  const Dims dims = std::ranges::max(operands, {}, &Value::rank).dims();
  for (Value& operand : operands) {
    if (operand.rank() == 0) operand = Broadcast(operand, dims);
  }
  return Emit(operands[0].computation(), op, operands, attributes);
}

Value Scale(Op op, Value x, Operand y) {
  const Value factor = y.In(x.computation(), ComponentType(x.type()));
  if (factor.type() == x.type()) return Binary(op, x, factor);
  const Value real = Binary(op, Real(x), factor);
  return Binary(Op::kComplex, real, Binary(op, Unary(Op::kImag, x), factor));
}

// `operands`, and then a start index for each dimension of the first.
Values WithStarts(Values operands, int64_t dimension, Value start) {
  const Value zero = Splat(start.computation(), start.type(), 0);
  for (int d = 0; d < operands[0].rank(); ++d) operands.push_back(d == dimension ? start : zero);
  return operands;
}

}  // namespace

Value Operand::In(Computation& computation, ElementType type) const {
  if (const auto* value = std::get_if<Value>(&operand_)) return *value;
  const auto* integer = std::get_if<int64_t>(&operand_);
  const double real =
      integer != nullptr ? static_cast<double>(*integer) : std::get<double>(operand_);
  Literal literal(Shape::Scalar(type));
  if (IsComplex(type)) {
    literal.SetComplex(0, real);
  } else if (IsFloat(type)) {
    literal.SetFloat(0, real);
  } else {
    literal.SetInteger(0, std::get<int64_t>(operand_));
  }
  return Value(computation.AddConstant(std::move(literal)));
}

Values ValuesOf(std::span<Instruction* const> instructions) {
  return {instructions.begin(), instructions.end()};
}

std::vector<Instruction*> InstructionsOf(const Values& values) {
  std::vector<Instruction*> instructions(values.size());
  std::ranges::transform(values, instructions.begin(), &Value::instruction);
  return instructions;
}

std::vector<Shape> ShapesOf(const Values& values) {
  std::vector<Shape> shapes(values.size());
  std::ranges::transform(values, shapes.begin(), &Value::shape);
  return shapes;
}

absl::StatusOr<Value> TryEmit(Computation& computation, Op op, const Values& operands,
                              const std::vector<Attribute>& attributes, Shape declared) {
  Instruction* instruction = computation.Add(op, std::move(declared), InstructionsOf(operands));
  for (const auto& [key, value] : attributes) instruction->Set(key, value);
  absl::StatusOr<Shape> shape = InferShape(*instruction);
  if (!shape.ok()) {
    instruction->Become(Op::kTuple, {}).set_shape({});
    return Invalid(OpName(op), " ", shape.status().message());
  }
  const bool makes_array = shape->is_array() && op != Op::kGetTupleElement && op != Op::kFusion;
  instruction->set_shape(makes_array ? Shape::Array(shape->type(), shape->dims())
                                     : *std::move(shape));
  return Value(instruction);
}

Value Emit(Computation& computation, Op op, const Values& operands,
           const std::vector<Attribute>& attributes, Shape declared) {
  const absl::StatusOr<Value> value =
      TryEmit(computation, op, operands, attributes, std::move(declared));
  HLOKIT_CHECK(value.ok(), value.status().message(), " in ", computation.name());
  return *value;
}

ElementType IndexType(int64_t largest) {
  return largest <= std::numeric_limits<int32_t>::max() ? ElementType::kS32 : ElementType::kS64;
}

ElementType WideType(ElementType type) {
  return IsFloat(type) && BitWidth(type) < 32 ? ElementType::kF32 : type;
}

Value Splat(Computation& computation, ElementType type, Operand number, const Dims& dims) {
  return Broadcast(number.In(computation, type), dims);
}

Value Iota(Computation& computation, ElementType type, const Dims& dims, int64_t dimension) {
  return Emit(computation, Op::kIota, {}, {{Attr::kIotaDimension, dimension}},
              Shape::Array(type, dims));
}

Value Unary(Op op, Value x) { return Emit(x.computation(), op, {x}); }

Value Binary(Op op, Value x, Operand y) { return EmitElementwise(op, {x, y.Beside(x)}); }

Value operator*(Value x, Operand y) { return Scale(Op::kMultiply, x, y); }

Value operator/(Value x, Operand y) { return Scale(Op::kDivide, x, y); }

Value Compare(Value x, std::string_view direction, Operand y) {
  return EmitElementwise(Op::kCompare, {x, y.Beside(x)},
                         {{Attr::kDirection, std::string(direction)}});
}

Value Select(Value condition, Value if_true, Operand if_false) {
  return EmitElementwise(Op::kSelect, {condition, if_true, if_false.Beside(if_true)});
}

Value Convert(Value x, ElementType type) {
  if (x.type() == type) return x;
  return Emit(x.computation(), Op::kConvert, {x}, {}, Shape::Scalar(type));
}

Value Real(Value x) { return IsComplex(x.type()) ? Unary(Op::kReal, x) : x; }

Value Conjugate(Value x) {
  if (!IsComplex(x.type())) return x;
  const Value real = Real(x);
  return Binary(Op::kComplex, real, -Unary(Op::kImag, x));
}

Value Broadcast(Value x, const Dims& dims, const Dims& mapped) {
  if (x.dims() == dims && std::ranges::is_sorted(mapped)) return x;
  return Emit(x.computation(), Op::kBroadcast, {x}, {{Attr::kDimensions, mapped}},
              Shape::Array(x.type(), dims));
}

Value Reshape(Value x, const Dims& dims) {
  if (x.instruction()->op() == Op::kReshape) x = Value(x.instruction()->operand(0));
  if (x.dims() == dims) return x;
  return Emit(x.computation(), Op::kReshape, {x}, {}, Shape::Array(x.type(), dims));
}

Value Transpose(Value x, const Dims& permutation) {
  if (std::ranges::is_sorted(permutation)) return x;
  return Emit(x.computation(), Op::kTranspose, {x}, {{Attr::kDimensions, permutation}});
}

Value Reverse(Value x, const Dims& dimensions) {
  return Emit(x.computation(), Op::kReverse, {x}, {{Attr::kDimensions, dimensions}});
}

Value Slice(Value x, int64_t dimension, int64_t start, int64_t limit) {
  std::vector<SliceDim> ranges;
  for (const int64_t size : x.dims()) ranges.push_back({.limit = size});
  ranges[dimension] = {.start = start, .limit = limit};
  return Slice(x, ranges);
}

Value Slice(Value x, const std::vector<SliceDim>& ranges) {
  const auto is_whole = [](const SliceDim& range, int64_t size) {
    return CeilDiv(range.limit - range.start, range.stride) == size;
  };
  if (std::ranges::equal(ranges, x.dims(), is_whole)) return x;
  return Emit(x.computation(), Op::kSlice, {x}, {{Attr::kSlice, ranges}});
}

Value At(Value x, int64_t dimension, int64_t index) {
  Dims dims = x.dims();
  dims.erase(dims.begin() + dimension);
  return Reshape(Slice(x, dimension, index, index + 1), dims);
}

Value PadTo(Value x, int64_t dimension, int64_t size, Operand filler) {
  if (x.dim(dimension) == size) return x;
  std::vector<PadDim> padding(x.rank());
  padding[dimension].high = size - x.dim(dimension);
  return Emit(x.computation(), Op::kPad, {x, filler.Beside(x)}, {{Attr::kPadding, padding}});
}

Value Concatenate(const Values& parts, int64_t dimension) {
  if (parts.size() == 1) return parts[0];
  return Emit(parts[0].computation(), Op::kConcatenate, parts,
              {{Attr::kDimensions, Dims{dimension}}});
}

Value Stack(const Values& parts, int64_t dimension) {
  Dims dims = parts[0].dims();
  dims.insert(dims.begin() + dimension, 1);
  Values slices;
  for (const Value part : parts) slices.push_back(Reshape(part, dims));
  return Concatenate(slices, dimension);
}

Value DynamicSlice(Value x, int64_t dimension, Value start, int64_t size) {
  Dims sizes = x.dims();
  sizes[dimension] = size;
  return Emit(x.computation(), Op::kDynamicSlice, WithStarts({x}, dimension, start),
              {{Attr::kDynamicSliceSizes, sizes}});
}

Value DynamicUpdateSlice(Value x, int64_t dimension, Value start, Value update) {
  return Emit(x.computation(), Op::kDynamicUpdateSlice, WithStarts({x, update}, dimension, start));
}

Value Tuple(const Values& elements) {
  return Emit(elements[0].computation(), Op::kTuple, elements);
}

Value Element(Value tuple, int64_t index) {
  return Emit(tuple.computation(), Op::kGetTupleElement, {tuple}, {{Attr::kIndex, index}});
}

Values Elements(Value tuple) {
  Values elements;
  for (int64_t i = 0; i < std::ssize(tuple.shape().elements()); ++i) {
    elements.push_back(Element(tuple, i));
  }
  return elements;
}

Value Call(Computation* callee, const Values& arguments) {
  return Emit(arguments[0].computation(), Op::kCall, arguments, {{Attr::kToApply, callee}});
}

}  // namespace hlokit::build
