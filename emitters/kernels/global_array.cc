#include "emitters/kernels/global_array.h"

#include <algorithm>
#include <optional>

#include "emitters/scalar/convert.h"
#include "emitters/scalar/elementwise.h"

namespace hlokit {
namespace {

using enum ElementType;

std::optional<AtomicOp> NativeAtomic(Op op, ElementType type, int sm) {
  if (IsFloat(type)) {
    const bool has_add = IsNativeFloat(type) && (type != kBF16 || sm >= 90);
    return op == Op::kAdd && has_add ? std::optional(AtomicOp::kAdd) : std::nullopt;
  }
  if (!IsInteger(type) || BitWidth(type) < 32) return std::nullopt;
  switch (op) {
    case Op::kAdd:
      return AtomicOp::kAdd;
    case Op::kAnd:
      return AtomicOp::kAnd;
    case Op::kMaximum:
      return AtomicOp::kMax;
    case Op::kMinimum:
      return AtomicOp::kMin;
    case Op::kOr:
      return AtomicOp::kOr;
    case Op::kXor:
      return AtomicOp::kXor;
    default:
      return std::nullopt;
  }
}

Value Sum(Value offset, int64_t constant) { return constant == 0 ? offset : offset + constant; }

Value FromLowBits(Value bits, ElementType type) {
  return Bitcast(Cast(bits, UnsignedType(BitWidth(type))), type);
}

}  // namespace

// The constant stays apart, so that it becomes the instruction's immediate.
Value GlobalArray::AddressOf(Value offset, int64_t constant) const {
  Builder& builder = offset.builder();
  if (is_packed()) {
    return builder.Advance(pointer_, Quotient(Sum(offset, constant), 8 / argument_.storage_bits),
                           1);
  }
  const Value address = builder.Advance(pointer_, offset, ByteWidth(type()));
  return constant == 0 ? address
                       : builder.Advance(address, builder.Bits(kS64, constant), ByteWidth(type()));
}

Values GlobalArray::Load(Value offset, int64_t constant, int lanes) const {
  Builder& builder = offset.builder();
  const bool is_constant = argument_.use == KernelArgument::Use::kRead;
  // The rest of the word may be changing under other threads' atomic stores.
  if (is_packed() && !is_constant) {
    Values elements;
    for (int lane = 0; lane < lanes; ++lane) {
      elements.push_back(LoadAtomically(Sum(offset, constant + lane)));
    }
    return elements;
  }
  const Value address = AddressOf(offset, constant);
  if (!is_packed()) return builder.Load(address, type(), lanes, is_constant);

  const int bits = argument_.storage_bits;
  Value word =
      Cast(builder.Load(address, UnsignedType(std::max(lanes * bits, 8)), 1, is_constant)[0], kU32);
  if (lanes * bits < 8) word = word >> (Cast(Sum(offset, constant), kU32) * bits & 7);
  Values elements;
  for (int lane = 0; lane < lanes; ++lane) {
    elements.push_back(FromLowBits(word >> (lane * bits) & ((1 << bits) - 1), type()));
  }
  return elements;
}

void GlobalArray::Store(Value offset, int64_t constant, std::span<const Value> lanes) const {
  Builder& builder = offset.builder();
  Values elements;
  for (const Value lane : lanes) elements.push_back(Convert(lane, type()));
  if (!is_packed()) {
    builder.Store(AddressOf(offset, constant), elements);
    return;
  }
  const int bits = argument_.storage_bits;
  if (const int total = bits * static_cast<int>(elements.size()); total >= 8) {
    for (Value& element : elements) element = Cast(AsUnsigned(element), UnsignedType(bits));
    builder.Store(AddressOf(offset, constant), Values{JoinBits(elements, UnsignedType(total))});
    return;
  }
  // Other threads own the rest of the byte.
  const Field field = FieldOf(Sum(offset, constant));
  builder.Atomic(AtomicOp::kAnd, field.word_pointer, ~field.mask);
  builder.Atomic(AtomicOp::kOr, field.word_pointer, InField(field, elements[0]));
}

GlobalArray::Field GlobalArray::FieldOf(Value offset) const {
  const int bits = argument_.storage_bits;
  const int word_bits = std::max(bits, 32);
  const ElementType word_type = UnsignedType(word_bits);
  const Value shift = Cast(Remainder(offset, word_bits / bits), word_type) * bits;
  return {.word_pointer =
              offset.builder().Advance(pointer_, Quotient(offset, word_bits / bits), word_bits / 8),
          .word_type = word_type,
          .shift = shift,
          .mask = offset.builder().Bits(word_type, UINT64_MAX >> (64 - bits)) << shift};
}

Value GlobalArray::InField(const Field& field, Value element) const {
  // An unpacked s4 fills its byte with its sign.
  const Value bits = Cast(IsInteger(type()) ? element : AsUnsigned(element), field.word_type);
  return argument_.storage_bits >= 32 ? bits : bits << field.shift & field.mask;
}

Value GlobalArray::LoadAtomically(Value offset) const {
  const Field field = FieldOf(offset);
  const Value word = offset.builder().AtomicLoad(field.word_pointer, field.word_type);
  return FromLowBits((word & field.mask) >> field.shift, type());
}

bool GlobalArray::TryAtomic(Op op, Value offset, Value operand) const {
  Builder& builder = offset.builder();
  const std::optional<AtomicOp> native = NativeAtomic(op, ComponentType(type()), builder.sm());
  if (!native) return false;
  const Value address = AddressOf(offset, 0);
  if (!IsComplex(type())) {
    builder.Atomic(*native, address, operand);
    return true;
  }
  builder.Atomic(*native, address, RealPart(operand));
  const Value second =
      builder.Advance(address, offset.Integer(1), ByteWidth(ComponentType(type())));
  builder.Atomic(*native, second, ImaginaryPart(operand));
  return true;
}

void GlobalArray::UpdateAtomically(Value offset, absl::FunctionRef<Value(Value)> update) const {
  Builder& builder = offset.builder();
  const Field field = FieldOf(offset);
  builder.DoWhile({builder.AtomicLoad(field.word_pointer, field.word_type)}, [&](Values& seen) {
    const Value expected = seen[0];
    const Value element = update(FromLowBits((expected & field.mask) >> field.shift, type()));
    const Value rest = expected & ~field.mask;
    seen[0] = builder.CompareAndSwap(field.word_pointer, expected, rest | InField(field, element));
    return NotEqual(seen[0], expected);
  });
}

void GlobalArray::StoreAtomically(Value offset, Value element) const {
  if (argument_.storage_bits < 32) {
    UpdateAtomically(offset, [&](Value) { return element; });
  } else {
    offset.builder().Atomic(AtomicOp::kExchange, AddressOf(offset, 0), AsUnsigned(element));
  }
}

}  // namespace hlokit
