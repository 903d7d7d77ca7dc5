#include <numbers>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "xla_passes/expand/structure.h"
#include "xla_passes/library_calls/meanings.h"

namespace hlokit::library {
namespace {

// cuBLASLt's is the approximation by tanh.
Value Gelu(Value x) {
  const Value cubic = x + x * x * x * 0.044715;
  const Value gate = Unary(Op::kTanh, cubic * std::sqrt(2 / std::numbers::pi)) + 1;
  return x * gate * 0.5;
}

// The bias lies along the result's minor dimensions in memory.
absl::StatusOr<Value> SpreadBias(Value bias, const Shape& result) {
  HLOKIT_REQUIRE(bias.rank() <= result.rank(), "its bias has too many dimensions");
  Dims along(bias.rank());
  for (int i = 0; i < bias.rank(); ++i) {
    along[bias.shape().layout().minor_to_major[i]] = result.layout().minor_to_major[i];
  }
  return TryEmit(bias.computation(), Op::kBroadcast, {bias}, {{Attr::kDimensions, along}}, result);
}

absl::StatusOr<Value> Product(const LibraryCall& call, ElementType type) {
  const Config& config = call.config;
  const std::string algorithm =
      absl::AsciiStrToLower(absl::StripPrefix(config.Word("algorithm"), "ALG_"));
  std::vector<Attribute> attributes = {
      {Attr::kLhsBatchDims, config.List("lhs_batch_dimensions")},
      {Attr::kRhsBatchDims, config.List("rhs_batch_dimensions")},
      {Attr::kLhsContractingDims, config.List("lhs_contracting_dimensions")},
      {Attr::kRhsContractingDims, config.List("rhs_contracting_dimensions")}};
  if (algorithm.starts_with("dot_")) attributes.push_back({Attr::kAlgorithm, algorithm});
  return TryEmit(call.operands[0].computation(), Op::kDot, {call.operands[0], call.operands[1]},
                 attributes, Shape::Scalar(type));
}

// Integers are scaled by 1 or 0.
Value Times(Value x, double factor) {
  if (factor == 1) return x;
  return IsInteger(x.type()) ? x * static_cast<int64_t>(factor) : x * factor;
}

}  // namespace

// d = activation(alpha * scale(a) * scale(b) * dot(a, b) + beta * c + bias) * scale(d)
//
// The operands are a, b, and then those that apply of c, scale(a), scale(b), bias and scale(d).
// After d comes the value before the activation, or the largest magnitude before scale(d), if asked
// for.
absl::StatusOr<Values> Gemm(const LibraryCall& call) {
  const Config& config = call.config;
  const Shape& shape = *call.results[0];
  const ElementType type = WideType(shape.type());
  HLOKIT_REQUIRE(type != ElementType::kPred, "it needs numbers");
  const std::string_view epilogue = config.Word("epilogue");
  const bool is_scaled = call.target.ends_with("$f8");
  const bool has_c = config.Number("beta") != 0;
  const bool has_bias = epilogue.starts_with("BIAS");
  const size_t needed = 2 + (has_c ? 1 : 0) + (is_scaled ? 2 : 0) + (has_bias ? 1 : 0);
  const bool scales_result = is_scaled && call.operands.size() == needed + 1;
  HLOKIT_REQUIRE(scales_result || call.operands.size() == needed, "it needs ", needed, " operands");
  size_t next = 2;
  const auto take = [&](const Dims& dims) -> absl::StatusOr<Value> {
    const Value operand = call.operands[next++];
    HLOKIT_REQUIRE(operand.dims() == dims, "its operand ", next - 1, " needs the dimensions ",
                   Show(dims));
    return Convert(operand, type);
  };

  HLOKIT_ASSIGN_OR_RETURN(Value d, Product(call, type));
  HLOKIT_REQUIRE(d.dims() == shape.dims(), "its result should be ", Show(d.shape()));
  const Value product = d;
  d = Times(product, config.Number("alpha_real"));
  if (const double imaginary = config.Number("alpha_imag"); imaginary != 0 && IsComplex(type)) {
    const Value real = Real(product);
    d = d + Binary(Op::kComplex, -Unary(Op::kImag, product), real) * imaginary;
  }
  HLOKIT_ASSIGN_OR_RETURN(const Value c, has_c ? take(shape.dims()) : d);
  for (int i = 0; is_scaled && i < 2; ++i) {
    HLOKIT_ASSIGN_OR_RETURN(const Value scale, take({}));
    d = d * scale;
  }
  if (has_c) d = d + Times(c, config.Number("beta"));
  if (has_bias) {
    HLOKIT_ASSIGN_OR_RETURN(const Value bias, SpreadBias(call.operands[next++], shape));
    d = d + Convert(bias, type);
  }

  Values extras;
  if (epilogue.ends_with("_AUX")) extras.push_back(Saturated(d, shape.type()));
  const std::string_view activation =
      absl::StripSuffix(absl::StripPrefix(epilogue, "BIAS_"), "_AUX");
  HLOKIT_REQUIRE(IsFloat(type) || !activation.ends_with("LU"), "its epilogue needs floats");
  if (activation == "RELU") {
    d = Binary(Op::kMaximum, d, 0);
  } else if (activation == "GELU") {
    d = Gelu(d);
  } else if (activation == "SILU") {
    d = d * Unary(Op::kLogistic, d);
  } else {
    HLOKIT_REQUIRE(activation.empty() || activation == "DEFAULT" || activation == "BIAS",
                   "the epilogue ", epilogue, " is unknown");
  }
  if (config.Flag("damax_output") && IsFloat(type)) {
    extras.push_back(expand::Fold(Op::kMaximum, Unary(Op::kAbs, d), 0, OtherDims(d.rank(), {})));
  }
  if (scales_result) {
    HLOKIT_ASSIGN_OR_RETURN(const Value scale, take({}));
    d = d * scale;
  }
  extras.insert(extras.begin(), Saturated(d, shape.type()));
  return extras;
}

absl::StatusOr<Values> TriangularSolve(const LibraryCall& call) {
  const Config& config = call.config;
  HLOKIT_REQUIRE(call.operands.size() == 2, "it needs 2 operands");
  std::string_view operation = config.Word("transpose_a");
  if (config.IsLetter("trans_x", 'T')) operation = "TRANSPOSE";
  if (config.IsLetter("trans_x", 'C')) operation = "ADJOINT";
  HLOKIT_ASSIGN_OR_RETURN(
      const Value x,
      TryEmit(call.operands[0].computation(), Op::kTriangularSolve, call.operands,
              {{Attr::kLeftSide, config.Flag("left_side") || config.IsLetter("side", 'L')},
               {Attr::kLower, config.Flag("lower") || config.IsLetter("uplo", 'L')},
               {Attr::kUnitDiagonal, config.Flag("unit_diagonal") || config.IsLetter("diag", 'U')},
               {Attr::kTransposeA, std::string(operation.empty() ? "NO_TRANSPOSE" : operation)}}));
  return Values{x};
}

}  // namespace hlokit::library
