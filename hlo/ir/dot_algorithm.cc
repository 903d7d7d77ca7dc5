#include "hlo/ir/dot_algorithm.h"

#include <algorithm>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "hlo/ir/op_table.h"
#include "support/status_macros.h"

namespace hlokit {
namespace {

using enum ElementType;

struct NamedAlgorithm {
  std::string_view name;
  DotAlgorithm algorithm;
  bool takes_only_fp8 = false;
};

constexpr DotAlgorithm kTf32 = {kF32, true, kF32};

// Those that end in _x3, _x6 and _x9 approach an f32 product with several narrower ones, so the f32
// product itself serves for them. An f32 holds any fp8 exactly.
constexpr NamedAlgorithm kAlgorithms[] = {
    {"dot_any_f8_any_f8_f32", {kF32, false, kF32}, true},
    {"dot_any_f8_any_f8_f32_fast_accum", {kF32, false, kF32}, true},
    {"dot_f16_f16_f16", {kF16, false, kF16}},
    {"dot_f16_f16_f32", {kF16, false, kF32}},
    {"dot_bf16_bf16_bf16", {kBF16, false, kBF16}},
    {"dot_bf16_bf16_f32", {kBF16, false, kF32}},
    {"dot_bf16_bf16_f32_x3", {kF32, false, kF32}},
    {"dot_bf16_bf16_f32_x6", {kF32, false, kF32}},
    {"dot_bf16_bf16_f32_x9", {kF32, false, kF32}},
    {"dot_tf32_tf32_f32", kTf32},
    {"dot_tf32_tf32_f32_x3", {kF32, false, kF32}},
    {"dot_f32_f32_f32", {kF32, false, kF32}},
    {"dot_f64_f64_f64", {kF64, false, kF64}},
};

// `high` is what JAX writes for "tensorfloat32". The default asks for nothing, and gets all of f32.
bool AsksForTf32(const Instruction& product) {
  const std::string precision =
      absl::StrReplaceAll(absl::AsciiStrToLower(product.text(Attr::kOperandPrecision)),
                          {{" ", ""}, {"{", ""}, {"}", ""}});
  return precision == "high,high" && product.shape().type() == kF32 &&
         product.operand(0)->shape().type() == kF32 && product.operand(1)->shape().type() == kF32;
}

}  // namespace

absl::StatusOr<std::optional<DotAlgorithm>> DotAlgorithmOf(const Instruction& instruction) {
  if (!HasTrait(instruction.op(), Trait::kContraction)) return std::nullopt;
  // The other precisions are lower bounds.
  if (absl::StrContainsIgnoreCase(instruction.text(Attr::kOperandPrecision), "packed_nibble")) {
    return Unimplemented("the precision packed_nibble is not supported");
  }
  const std::string name = absl::AsciiStrToLower(instruction.text(Attr::kAlgorithm));
  if (name.empty() || name == "unset")
    return AsksForTf32(instruction) ? std::optional(kTf32) : std::nullopt;
  const auto* found = std::ranges::find(kAlgorithms, name, &NamedAlgorithm::name);
  if (found == std::end(kAlgorithms)) {
    return Unimplemented("the algorithm ", name, " is unknown");
  }
  const DotAlgorithm& algorithm = found->algorithm;
  const ElementType left = instruction.operand(0)->shape().type();
  const ElementType right = instruction.operand(1)->shape().type();
  const ElementType result = instruction.shape().type();
  // Integers have no precision to give up.
  if (IsInteger(left) && IsInteger(right) && IsInteger(result)) return std::nullopt;
  const bool rounds_nothing = !algorithm.rounds_to_tf32 && left == right && left == result &&
                              ComponentType(left) == algorithm.operand_type;
  const auto suits = [&](ElementType type) {
    return found->takes_only_fp8 ? IsFloat(type) && BitWidth(type) == 8
                                 : IsFloat(type) || rounds_nothing;
  };
  if (!suits(left) || !suits(right) || !(IsFloat(result) || rounds_nothing)) {
    return Unimplemented("the algorithm ", name, " is not supported from ", ElementTypeName(left),
                         " and ", ElementTypeName(right), " to ", ElementTypeName(result));
  }
  return rounds_nothing ? std::nullopt : std::optional(algorithm);
}

}  // namespace hlokit
