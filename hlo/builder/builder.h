#ifndef HLOKIT_HLO_BUILDER_BUILDER_H_
#define HLOKIT_HLO_BUILDER_BUILDER_H_

// Writes HLO as expressions. Each function appends to its operands' computation, infers the shape
// and CHECKs that there is one. New arrays are row-major, and what would change nothing is left
// out.

#include <concepts>
#include <cstdint>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "hlo/ir/computation.h"

namespace hlokit::build {

class Value {
 public:
  explicit Value(Instruction* instruction) : instruction_(instruction) {}

  Instruction* instruction() const { return instruction_; }
  Computation& computation() const { return *instruction_->parent(); }
  const Shape& shape() const { return instruction_->shape(); }
  ElementType type() const { return shape().type(); }
  const Dims& dims() const { return shape().dims(); }
  int64_t dim(int64_t i) const { return shape().dim(i); }
  int rank() const { return shape().rank(); }

 private:
  Instruction* instruction_;
};

using Values = std::vector<Value>;

// A value, or a number that takes the type of the value that it meets.
class Operand {
 public:
  Operand(Value value) : operand_(value) {}
  Operand(std::integral auto number) : operand_(static_cast<int64_t>(number)) {}
  Operand(double number) : operand_(number) {}

  Value Beside(Value other) const { return In(other.computation(), other.type()); }
  Value In(Computation& computation, ElementType type) const;

 private:
  std::variant<Value, int64_t, double> operand_;
};

Values ValuesOf(std::span<Instruction* const> instructions);
std::vector<Instruction*> InstructionsOf(const Values& values);
std::vector<Shape> ShapesOf(const Values& values);

// Any op. `declared` is the shape of an op that does not imply one, such as a reshape.
Value Emit(Computation& computation, Op op, const Values& operands,
           const std::vector<Attribute>& attributes = {}, Shape declared = {});

// The same for operands that may be invalid. After an error, the computation has a dead, empty
// tuple more.
absl::StatusOr<Value> TryEmit(Computation& computation, Op op, const Values& operands,
                              const std::vector<Attribute>& attributes = {}, Shape declared = {});

// s32 if it holds `largest`, else s64.
ElementType IndexType(int64_t largest);
// The type to compute in: f32 for a narrower float, and any other itself.
ElementType WideType(ElementType type);

Value Splat(Computation& computation, ElementType type, Operand number, const Dims& dims = {});
Value Iota(Computation& computation, ElementType type, const Dims& dims, int64_t dimension = 0);

// Elementwise ops broadcast scalars. A complex number may be multiplied or divided by a real one.
Value Unary(Op op, Value x);
Value Binary(Op op, Value x, Operand y);
Value operator*(Value x, Operand y);
Value operator/(Value x, Operand y);
inline Value operator+(Value x, Operand y) { return Binary(Op::kAdd, x, y); }
inline Value operator-(Value x, Operand y) { return Binary(Op::kSubtract, x, y); }
inline Value operator%(Value x, Operand y) { return Binary(Op::kRemainder, x, y); }
inline Value operator&(Value x, Operand y) { return Binary(Op::kAnd, x, y); }
inline Value operator|(Value x, Operand y) { return Binary(Op::kOr, x, y); }
inline Value operator^(Value x, Operand y) { return Binary(Op::kXor, x, y); }
inline Value operator<<(Value x, Operand y) { return Binary(Op::kShiftLeft, x, y); }
inline Value operator>>(Value x, Operand y) { return Binary(Op::kShiftRightLogical, x, y); }
inline Value operator-(Value x) { return Unary(Op::kNegate, x); }
Value Compare(Value x, std::string_view direction, Operand y);
Value Select(Value condition, Value if_true, Operand if_false);
Value Convert(Value x, ElementType type);
// Both return a real `x` itself.
Value Real(Value x);
Value Conjugate(Value x);

// Dimension i of `x` becomes dimension mapped[i] of the result.
Value Broadcast(Value x, const Dims& dims, const Dims& mapped = {});
Value Reshape(Value x, const Dims& dims);
Value Transpose(Value x, const Dims& permutation);
Value Reverse(Value x, const Dims& dimensions);
Value Slice(Value x, int64_t dimension, int64_t start, int64_t limit);
Value Slice(Value x, const std::vector<SliceDim>& ranges);
// The slice at `index`, without that dimension.
Value At(Value x, int64_t dimension, int64_t index);
// Appends `filler` along `dimension`, up to `size`.
Value PadTo(Value x, int64_t dimension, int64_t size, Operand filler = 0);
Value Concatenate(const Values& parts, int64_t dimension);
// Concatenates along a new dimension.
Value Stack(const Values& parts, int64_t dimension);
// These two start at `start` along `dimension`, and take the other dimensions whole.
Value DynamicSlice(Value x, int64_t dimension, Value start, int64_t size);
Value DynamicUpdateSlice(Value x, int64_t dimension, Value start, Value update);

Value Tuple(const Values& elements);
Value Element(Value tuple, int64_t index);
Values Elements(Value tuple);
Value Call(Computation* callee, const Values& arguments);

}  // namespace hlokit::build

#endif  // HLOKIT_HLO_BUILDER_BUILDER_H_
