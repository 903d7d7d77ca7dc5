#include "hlo/analysis/equivalence.h"

#include <algorithm>
#include <string_view>
#include <variant>
#include <vector>

#include "absl/hash/hash.h"

namespace hlokit {
namespace {

bool NamesCallees(const Attribute& attribute) {
  return std::holds_alternative<Computation*>(attribute.value) ||
         std::holds_alternative<std::vector<Computation*>>(attribute.value);
}

bool Distinguishes(const Attribute& attribute) {
  return attribute.key != Attr::kMetadata && attribute.key != Attr::kOrigin &&
         attribute.key != Attr::kStatistics && !NamesCallees(attribute);
}

bool HasAttributesOf(const Instruction& a, const Instruction& b) {
  return std::ranges::all_of(b.attributes(), [&a](const Attribute& attribute) {
    const AttrValue* value = a.Find(attribute.key);
    return !Distinguishes(attribute) || (value != nullptr && *value == attribute.value);
  });
}

// Hashes every field of an attribute that Distinguishes. Leaving one out would make a thousand
// slices of one array collide.
struct FieldHasher {
  size_t operator()(const SliceDim& d) const { return absl::HashOf(d.start, d.limit, d.stride); }
  size_t operator()(const PadDim& d) const { return absl::HashOf(d.low, d.high, d.interior); }
  size_t operator()(const WindowDim& d) const {
    return absl::HashOf(d.size, d.stride, d.pad_low, d.pad_high, d.base_dilation, d.window_dilation,
                        d.reversed);
  }
  size_t operator()(const ConvolutionDims& d) const {
    return absl::HashOf(d.input_spatial, d.kernel_spatial, d.output_spatial);
  }
  template <typename T>
  size_t operator()(const std::vector<T>& items) const {
    size_t hash = 0;
    for (const T& item : items) hash = absl::HashOf(hash, (*this)(item));
    return hash;
  }
  template <typename T>
  size_t operator()(const T& value) const {
    return absl::HashOf(value);
  }
};

// An elided constant equals only its own clones: its real values are unknown.
bool SameConstant(const Instruction& a, const Instruction& b) {
  if (&a.constant() == &b.constant()) return true;
  return !a.is_elided() && !b.is_elided() &&
         std::ranges::equal(a.literals(), b.literals(), [](const Literal& x, const Literal& y) {
           return std::ranges::equal(x.bytes(), y.bytes());
         });
}

size_t HashConstant(const Instruction& constant) {
  if (constant.is_elided()) return absl::HashOf(&constant.constant());
  size_t hash = 0;
  for (const Literal& literal : constant.literals()) {
    const auto bytes = literal.bytes();
    hash = absl::HashOf(
        hash, std::string_view(reinterpret_cast<const char*>(bytes.data()), bytes.size()));
  }
  return hash;
}

}  // namespace

Equivalence::Equivalence(const Module& module) {
  const auto hash = [this](const Computation* c) { return HashComputation(*c); };
  const auto equal = [this](const Computation* a, const Computation* b) {
    return a == b || SameComputation(*a, *b);
  };
  absl::flat_hash_map<const Computation*, int, decltype(hash), decltype(equal)> numbers(
      module.computations().size(), hash, equal);
  for (const Computation* computation : module.CalleesFirst()) {
    const int unused = static_cast<int>(number_of_.size());
    const int number = numbers.try_emplace(computation, unused).first->second;
    number_of_[computation] = number;
  }
}

bool Equivalence::SameOperation(const Instruction& a, const Instruction& b) const {
  const auto number = [this](const Computation* callee) { return number_of_.at(callee); };
  return a.op() == b.op() && !a.IsOpaque() && !b.IsOpaque() && a.shape() == b.shape() &&
         a.parameter_number() == b.parameter_number() && HasAttributesOf(a, b) &&
         HasAttributesOf(b, a) &&
         std::ranges::equal(a.callees(), b.callees(), {}, number, number) &&
         (a.op() != Op::kConstant || SameConstant(a, b));
}

size_t Equivalence::HashOperation(const Instruction& instruction) const {
  if (instruction.IsOpaque()) return absl::HashOf(&instruction);
  const Shape& shape = instruction.shape();
  size_t hash = absl::HashOf(instruction.op(), shape.type(), shape.dims(),
                             shape.layout().minor_to_major, instruction.parameter_number());
  // A sum, since attributes come in any order.
  for (const Attribute& attribute : instruction.attributes()) {
    if (!Distinguishes(attribute)) continue;
    hash += absl::HashOf(attribute.key, std::visit(FieldHasher(), attribute.value));
  }
  for (const Computation* callee : instruction.callees()) {
    hash = absl::HashOf(hash, number_of_.at(callee));
  }
  return instruction.op() == Op::kConstant ? absl::HashOf(hash, HashConstant(instruction)) : hash;
}

bool Equivalence::SameComputation(const Computation& a, const Computation& b) const {
  const auto same = [this](const Instruction* x, const Instruction* y) {
    return SameOperation(*x, *y) && std::ranges::equal(x->operands(), y->operands(), {},
                                                       &Instruction::index, &Instruction::index);
  };
  return a.root()->index() == b.root()->index() &&
         a.unmodelled().attributes == b.unmodelled().attributes &&
         a.unmodelled().proto_fields == b.unmodelled().proto_fields &&
         std::ranges::equal(a.instructions(), b.instructions(), same);
}

size_t Equivalence::HashComputation(const Computation& computation) const {
  size_t hash = computation.root()->index();
  for (const Instruction* instruction : computation.instructions()) {
    hash = absl::HashOf(hash, HashOperation(*instruction));
    for (const Instruction* operand : instruction->operands()) {
      hash = absl::HashOf(hash, operand->index());
    }
  }
  return hash;
}

bool IsMergeable(const Instruction& instruction, SideEffects& effects) {
  switch (instruction.op()) {
    case Op::kAddDependency:
    case Op::kAfterAll:
    case Op::kOptBarrier:
    case Op::kParameter:
      return false;
    case Op::kCustomCall:
      return instruction.operand_count() > 0 && !effects.Of(instruction);
    default:
      return !effects.Of(instruction);
  }
}

bool IsCommutative(const Instruction& instruction) {
  constexpr Op kOps[] = {Op::kAdd,      Op::kAnd, Op::kMaximum, Op::kMinimum,
                         Op::kMultiply, Op::kOr,  Op::kXor};
  const ElementType type = instruction.shape().type();
  return (IsInteger(type) || type == ElementType::kPred) &&
         std::ranges::count(kOps, instruction.op()) > 0;
}

}  // namespace hlokit
