#include "hlo/ir/instruction.h"

#include <algorithm>
#include <array>

#include "absl/base/no_destructor.h"
#include "absl/container/flat_hash_set.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/constant.h"
#include "hlo/ir/module.h"
#include "hlo/ir/op_table.h"

namespace hlokit {
namespace {

template <typename T>
const T& ValueOrEmpty(const Instruction& instruction, Attr key) {
  static const absl::NoDestructor<T> kEmpty;
  const AttrValue* value = instruction.Find(key);
  return value != nullptr ? std::get<T>(*value) : *kEmpty;
}

bool HasOwnSideEffects(const Instruction& instruction) {
  const Op op = instruction.op();
  return instruction.IsOpaque() || InfoOf(op).effects == Effects::kSome ||
         (op == Op::kCustomCall && instruction.flag(Attr::kCustomCallHasSideEffect));
}

// Whether the op models an attribute that names a computation. Walks of the call graph ask this
// first, since in a large module each look at the attributes misses the cache.
bool CanCall(Op op) {
  static const auto kCanCall = [] {
    std::array<bool, static_cast<size_t>(Op::kUnknown) + 1> can_call{};
    for (const OpInfo& info : OpTable()) {
      can_call[static_cast<size_t>(info.op)] =
          info.op == Op::kUnknown || std::ranges::any_of(AttrTable(), [&](const AttrInfo& attr) {
            return (attr.kind == AttrKind::kComputation || attr.kind == AttrKind::kComputations) &&
                   info.Allows(attr.attr);
          });
    }
    return can_call;
  }();
  return kCanCall[static_cast<size_t>(op)];
}

}  // namespace

std::string_view Instruction::op_name() const {
  return op_ == Op::kUnknown && unmodelled_ != nullptr ? unmodelled_->op_name : OpName(op_);
}

absl::Status Instruction::Error(absl::StatusCode code, std::string_view message) const {
  return {code, absl::StrCat(parent_->parent()->file(), ":", location_.line, ":", location_.column,
                             ": ", message)};
}

void Instruction::set_operands(std::span<Instruction* const> operands) {
  operands_ = decltype(operands_)(operands.begin(), operands.end());  // They may be our own.
}

std::span<const Literal> Instruction::literals() const {
  return constant_ != nullptr ? constant_->leaves() : std::span<const Literal>();
}

bool Instruction::is_elided() const { return constant_ != nullptr && constant_->is_elided(); }

const AttrValue* Instruction::Find(Attr key) const {
  const auto found = std::ranges::find(attributes_, key, &Attribute::key);
  return found != attributes_.end() ? &found->value : nullptr;
}

Instruction& Instruction::Set(Attr key, AttrValue value) {
  const auto found = std::ranges::find(attributes_, key, &Attribute::key);
  if (found != attributes_.end()) {
    found->value = std::move(value);
  } else {
    attributes_.push_back({key, std::move(value)});
  }
  return *this;
}

void Instruction::Erase(Attr key) {
  std::erase_if(attributes_, [key](const Attribute& attribute) { return attribute.key == key; });
}

void Instruction::AddVerbatimAttribute(VerbatimAttribute attribute) {
  verbatim_attributes_.push_back(std::move(attribute));
}

int64_t Instruction::integer(Attr key, int64_t fallback) const {
  const AttrValue* value = Find(key);
  return value != nullptr ? std::get<int64_t>(*value) : fallback;
}

bool Instruction::flag(Attr key) const {
  const AttrValue* value = Find(key);
  return value != nullptr && std::get<bool>(*value);
}

const Dims& Instruction::dims(Attr key) const { return ValueOrEmpty<Dims>(*this, key); }

std::string_view Instruction::text(Attr key) const { return ValueOrEmpty<std::string>(*this, key); }

Computation* Instruction::callee(Attr key) const {
  const AttrValue* value = Find(key);
  return value != nullptr ? std::get<Computation*>(*value) : nullptr;
}

std::span<const SliceDim> Instruction::slice() const {
  return ValueOrEmpty<std::vector<SliceDim>>(*this, Attr::kSlice);
}

std::span<const PadDim> Instruction::padding() const {
  return ValueOrEmpty<std::vector<PadDim>>(*this, Attr::kPadding);
}

std::span<const WindowDim> Instruction::window() const {
  return ValueOrEmpty<std::vector<WindowDim>>(*this, Attr::kWindow);
}

const ConvolutionDims& Instruction::convolution_dims() const {
  return ValueOrEmpty<ConvolutionDims>(*this, Attr::kDimLabels);
}

absl::InlinedVector<Computation*, 2> Instruction::callees() const {
  absl::InlinedVector<Computation*, 2> callees;
  for (const auto& [key, value] : CanCall(op_) ? attributes() : std::span<const Attribute>()) {
    if (const auto* one = std::get_if<Computation*>(&value)) {
      const bool leads =
          key == Attr::kTrueComputation || key == Attr::kCondition || key == Attr::kSelect;
      callees.insert(leads ? callees.begin() : callees.end(), *one);
    } else if (const auto* several = std::get_if<std::vector<Computation*>>(&value)) {
      callees.insert(callees.end(), several->begin(), several->end());
    }
  }
  for (const VerbatimAttribute& attribute : verbatim_attributes_) {
    callees.insert(callees.end(), attribute.computations.begin(), attribute.computations.end());
  }
  return callees;
}

void Instruction::ReplaceCallees(absl::FunctionRef<Computation*(Computation*)> replacement) {
  for (Attribute& attribute : attributes_) {
    if (auto* one = std::get_if<Computation*>(&attribute.value)) {
      *one = replacement(*one);
    } else if (auto* several = std::get_if<std::vector<Computation*>>(&attribute.value)) {
      for (Computation*& callee : *several) callee = replacement(callee);
    }
  }
  for (VerbatimAttribute& attribute : verbatim_attributes_) {
    for (Computation*& callee : attribute.computations) callee = replacement(callee);
  }
}

absl::InlinedVector<Instruction*, 2> Instruction::predecessors() const {
  const auto& control = ValueOrEmpty<std::vector<Instruction*>>(*this, Attr::kControlPredecessors);
  absl::InlinedVector<Instruction*, 2> all(control.begin(), control.end());
  for (const VerbatimAttribute& attribute : verbatim_attributes_) {
    all.insert(all.end(), attribute.instructions.begin(), attribute.instructions.end());
  }
  return all;
}

void Instruction::set_unmodelled(Unmodelled unmodelled) {
  unmodelled_ = std::make_shared<const Unmodelled>(std::move(unmodelled));
}

void Instruction::MakeOpaque() {
  Unmodelled unmodelled = unmodelled_ != nullptr ? *unmodelled_ : Unmodelled();
  unmodelled.op_name = op_name();
  set_unmodelled(std::move(unmodelled));
  op_ = Op::kUnknown;
}

Instruction& Instruction::Become(Op op, std::span<Instruction* const> operands) {
  op_ = op;
  set_operands(operands);
  std::erase_if(attributes_, [](const Attribute& attribute) {
    return attribute.key != Attr::kControlPredecessors && attribute.key != Attr::kMetadata &&
           attribute.key != Attr::kSharding && attribute.key != Attr::kFrontendAttributes;
  });
  verbatim_attributes_.clear();
  constant_ = nullptr;
  unmodelled_ = nullptr;
  return *this;
}

bool Instruction::MayHaveSideEffects() const {
  if (HasOwnSideEffects(*this)) return true;
  absl::InlinedVector<Computation*, 2> pending = callees();
  absl::flat_hash_set<const Computation*> seen;
  while (!pending.empty()) {
    const Computation* computation = pending.back();
    pending.pop_back();
    if (!seen.insert(computation).second) continue;
    for (const Instruction* instruction : computation->instructions()) {
      if (HasOwnSideEffects(*instruction)) return true;
      for (Computation* callee : instruction->callees()) pending.push_back(callee);
    }
  }
  return false;
}

}  // namespace hlokit
