#include <algorithm>
#include <utility>

#include "absl/strings/numbers.h"
#include "hlo/ir/rule_checks.h"
#include "hlo/ir/shape_rules.h"

namespace hlokit {
namespace {

using enum ElementType;

absl::Status CheckSquareMatrices(const Shape& shape) {
  const int rank = shape.rank();
  HLOKIT_REQUIRE(IsFloat(ComponentType(shape.type())) && rank >= 2 &&
                     shape.dim(rank - 1) == shape.dim(rank - 2),
                 "needs square matrices of floating-point or complex numbers, found ", Show(shape));
  return absl::OkStatus();
}

// A real signal's spectrum is symmetric, so only half of its last dimension is kept.
Dims HalfSpectrum(Dims lengths) {
  if (lengths.back() != 0) lengths.back() = lengths.back() / 2 + 1;
  return lengths;
}

}  // namespace

// The types of the arrays may differ, as they do in mixed-precision training.
absl::StatusOr<Shape> InferBatchNorm(const Instruction& instruction) {
  const Dims& whole = OperandShape(instruction, 0).dims();
  const int64_t feature = instruction.integer(Attr::kFeatureIndex);
  HLOKIT_REQUIRE(feature >= 0 && feature < std::ssize(whole),
                 "needs a dimension of its operand as feature_index");
  float epsilon = 0;
  HLOKIT_REQUIRE(absl::SimpleAtof(instruction.text(Attr::kEpsilon), &epsilon),
                 "needs a number as epsilon");
  const auto check_floats = [&](const Shape& found, bool is_whole) -> absl::Status {
    const Dims dims = is_whole ? whole : Dims{whole[feature]};
    HLOKIT_REQUIRE(IsFloat(found.type()) && found.dims() == dims, "needs floats like ",
                   Show(Shape::Array(kF32, dims)), ", found ", Show(found));
    return absl::OkStatus();
  };
  for (int i = 0; i < instruction.operand_count(); ++i) {
    const bool is_gradient = i == 4 && instruction.op() == Op::kBatchNormGrad;
    HLOKIT_RETURN_IF_ERROR(check_floats(OperandShape(instruction, i), i == 0 || is_gradient));
  }
  const Shape& shape = instruction.shape();
  const bool has_one_result = instruction.op() == Op::kBatchNormInference;
  HLOKIT_REQUIRE(has_one_result || shape.elements().size() == 3, "needs a tuple of 3 results");
  for (int i = 0; const Shape& result : has_one_result ? std::span(&shape, 1) : shape.elements()) {
    HLOKIT_RETURN_IF_ERROR(check_floats(result, i++ == 0));
  }
  return shape;
}

absl::StatusOr<Shape> InferGetDimensionSize(const Instruction& instruction) {
  const Shape& input = OperandShape(instruction, 0);
  const Dims& dimensions = instruction.dims(Attr::kDimensions);
  HLOKIT_RETURN_IF_ERROR(CheckCount(dimensions.size(), 1, "dimensions"));
  HLOKIT_RETURN_IF_ERROR(CheckDimensionNumbers(dimensions, input.rank(), "dimensions"));
  HLOKIT_REQUIRE(input.dim(dimensions[0]) <= INT32_MAX, "needs a size that an s32 holds");
  // Early versions of XLA gave a u32.
  return Shape::Scalar(instruction.shape().type() == kU32 ? kU32 : kS32);
}

absl::StatusOr<Shape> InferCholesky(const Instruction& instruction) {
  HLOKIT_RETURN_IF_ERROR(CheckSquareMatrices(OperandShape(instruction, 0)));
  return OperandShape(instruction, 0);
}

absl::StatusOr<Shape> InferFft(const Instruction& instruction) {
  HLOKIT_RETURN_IF_ERROR(CheckWord(instruction, Attr::kFftType, {"FFT", "IFFT", "RFFT", "IRFFT"}));
  const Shape& input = OperandShape(instruction, 0);
  const Dims& lengths = instruction.dims(Attr::kFftLength);
  const bool from_real = instruction.text(Attr::kFftType) == "RFFT";
  const bool to_real = instruction.text(Attr::kFftType) == "IRFFT";
  HLOKIT_REQUIRE(!lengths.empty() &&
                     std::cmp_less_equal(lengths.size(), std::min(input.rank(), 3)) &&
                     std::ranges::all_of(lengths, [](int64_t length) { return length >= 0; }),
                 "cannot have fft_length=", Show(lengths), " for ", Show(input));
  HLOKIT_REQUIRE(from_real ? input.type() == kF32 || input.type() == kF64 : IsComplex(input.type()),
                 "needs ", from_real ? "f32 or f64" : "complex", " elements, found ", Show(input));

  const Dims batch(input.dims().begin(), input.dims().end() - lengths.size());
  const Dims signal = Join(batch, lengths);
  HLOKIT_RETURN_IF_ERROR(CheckShape(
      input, Shape::Array(input.type(), to_real ? HalfSpectrum(signal) : signal), "its operand"));
  if (from_real) return Shape::Array(input.type() == kF32 ? kC64 : kC128, HalfSpectrum(signal));
  return Shape::Array(to_real ? ComponentType(input.type()) : input.type(), signal);
}

absl::StatusOr<Shape> InferRng(const Instruction& instruction) {
  HLOKIT_RETURN_IF_ERROR(CheckArrayOperandsAndResult(instruction));
  HLOKIT_RETURN_IF_ERROR(
      CheckWord(instruction, Attr::kDistribution, {"rng_uniform", "rng_normal"}));
  const ElementType type = instruction.shape().type();
  HLOKIT_REQUIRE(
      instruction.text(Attr::kDistribution) == "rng_normal" ? IsFloat(type) : !IsComplex(type),
      "cannot draw ", ElementTypeName(type), " from this distribution");
  for (const Instruction* operand : instruction.operands()) {
    HLOKIT_RETURN_IF_ERROR(CheckShape(operand->shape(), Shape::Scalar(type), operand->name()));
  }
  return instruction.shape();
}

absl::StatusOr<Shape> InferRngBitGenerator(const Instruction& instruction) {
  HLOKIT_RETURN_IF_ERROR(CheckArrayOperands(instruction));
  HLOKIT_RETURN_IF_ERROR(
      CheckWord(instruction, Attr::kAlgorithm, {"rng_default", "rng_three_fry", "rng_philox"}));
  const Shape& shape = instruction.shape();
  if (shape.is_array()) return absl::UnimplementedError("does not return its new state");
  HLOKIT_REQUIRE(shape.elements().size() == 2 && shape.elements()[1].is_array(),
                 "needs a tuple of state and bits written before it");
  return Shape::Tuple({OperandShape(instruction, 0), shape.elements()[1]});
}

// The computation maps a slice of each input and the carries to a slice of each output and the
// next carries.
absl::StatusOr<Shape> InferScan(const Instruction& instruction) {
  const Computation& step = *instruction.callee(Attr::kToApply);
  const int64_t carries = instruction.integer(Attr::kNumCarries);
  const Shape& root = step.root()->shape();
  std::vector<Shape> results = root.is_tuple() ? root.elements() : std::vector{root};
  HLOKIT_RETURN_IF_ERROR(CheckCount(instruction.dims(Attr::kDimensions).size(), 1, "dimension"));
  HLOKIT_RETURN_IF_ERROR(
      CheckCount(step.parameters().size(), instruction.operand_count(), "parameters"));
  HLOKIT_REQUIRE(carries >= 0 &&
                     carries <= std::min<int64_t>(instruction.operand_count(), std::ssize(results)),
                 "cannot have ", carries, " carries");
  const int64_t inputs = instruction.operand_count() - carries;
  const int64_t outputs = std::ssize(results) - carries;
  const int64_t d = instruction.dims(Attr::kDimensions)[0];
  const std::vector<const Shape*> measured =
      (inputs > 0 ? OperandShape(instruction, 0) : instruction.shape()).leaves();
  HLOKIT_REQUIRE(d >= 0 && !measured.empty() && d < measured[0]->rank(),
                 "has no array with the dimension ", d);
  const auto stacked = [&](const Shape& slice) -> absl::StatusOr<Shape> {
    HLOKIT_REQUIRE(slice.is_array() && d <= slice.rank(), "cannot stack ", Show(slice),
                   " along dimension ", d);
    Dims dims = slice.dims();
    dims.insert(dims.begin() + d, measured[0]->dim(d));
    return Shape::Array(slice.type(), dims);
  };
  for (int i = 0; i < instruction.operand_count(); ++i) {
    const Shape& parameter = step.parameters()[i]->shape();
    HLOKIT_ASSIGN_OR_RETURN(const Shape expected, i < inputs ? stacked(parameter) : parameter);
    HLOKIT_RETURN_IF_ERROR(
        CheckShape(OperandShape(instruction, i), expected, instruction.operand(i)->name()));
    if (i >= inputs)
      HLOKIT_RETURN_IF_ERROR(
          CheckShape(results[outputs + i - inputs], parameter, "its next carry"));
  }
  for (Shape& output : std::span(results).first(outputs)) {
    HLOKIT_ASSIGN_OR_RETURN(output, stacked(output));
  }
  return root.is_tuple() ? Shape::Tuple(std::move(results)) : results[0];
}

absl::StatusOr<Shape> InferSort(const Instruction& instruction) {
  HLOKIT_RETURN_IF_ERROR(CheckArrayOperands(instruction));
  HLOKIT_RETURN_IF_ERROR(CheckEqualDimensions(instruction.operands()));
  const Dims& dimensions = instruction.dims(Attr::kDimensions);
  HLOKIT_RETURN_IF_ERROR(CheckCount(dimensions.size(), 1, "dimension"));
  HLOKIT_RETURN_IF_ERROR(
      CheckDimensionNumbers(dimensions, OperandShape(instruction, 0).rank(), "dimensions"));
  std::vector<ElementType> parameters;
  std::vector<Shape> results;
  for (const Instruction* operand : instruction.operands()) {
    parameters.insert(parameters.end(), 2, operand->shape().type());
    results.push_back(operand->shape());
  }
  const Computation& comparator = *instruction.callee(Attr::kToApply);
  HLOKIT_RETURN_IF_ERROR(CheckScalarParameters(comparator, parameters));
  HLOKIT_RETURN_IF_ERROR(
      CheckShape(comparator.root()->shape(), Shape::Scalar(kPred), "the result of its comparator"));
  return OneOrTuple(std::move(results));
}

absl::StatusOr<Shape> InferTopk(const Instruction& instruction) {
  const Shape& input = OperandShape(instruction, 0);
  const int64_t k = instruction.integer(Attr::kK);
  HLOKIT_REQUIRE(input.rank() > 0 && k >= 0 && k <= input.dims().back(), "cannot take ", k,
                 " elements from the rows of ", Show(input));
  Dims dims = input.dims();
  dims.back() = k;
  return Shape::Tuple({Shape::Array(input.type(), dims), Shape::Array(kS32, dims)});
}

absl::StatusOr<Shape> InferTriangularSolve(const Instruction& instruction) {
  const Shape& a = OperandShape(instruction, 0);
  const Shape& b = OperandShape(instruction, 1);
  HLOKIT_RETURN_IF_ERROR(CheckSquareMatrices(a));
  HLOKIT_RETURN_IF_ERROR(
      CheckWord(instruction, Attr::kTransposeA, {"NO_TRANSPOSE", "TRANSPOSE", "ADJOINT"}));
  HLOKIT_RETURN_IF_ERROR(CheckCount(b.rank(), a.rank(), "dimensions in its right-hand side"));
  const int free = a.rank() - (instruction.flag(Attr::kLeftSide) ? 1 : 2);
  Dims dims = a.dims();
  dims[free] = b.dim(free);
  HLOKIT_RETURN_IF_ERROR(CheckShape(b, Shape::Array(a.type(), dims), "its right-hand side"));
  return b;
}

}  // namespace hlokit
