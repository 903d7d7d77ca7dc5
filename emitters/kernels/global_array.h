#ifndef HLOKIT_EMITTERS_KERNELS_GLOBAL_ARRAY_H_
#define HLOKIT_EMITTERS_KERNELS_GLOBAL_ARRAY_H_

#include <cstdint>
#include <span>

#include "absl/functional/function_ref.h"
#include "emitters/ir/builder.h"
#include "hlo/ir/op.h"
#include "xla_passes/kernel_ir/kernel_plan.h"

namespace hlokit {

// A kernel argument. Offsets count elements, packed or not, and come as a value plus a constant.
class GlobalArray {
 public:
  GlobalArray() = default;
  GlobalArray(Value pointer, const KernelArgument& argument)
      : pointer_(pointer), argument_(argument) {}

  Value pointer() const { return pointer_; }
  ElementType type() const { return argument_.type; }
  bool is_packed() const { return argument_.storage_bits < 8; }

  Value AddressOf(Value offset, int64_t constant) const;

  // The offset is a multiple of the number of lanes.
  Values Load(Value offset, int64_t constant, int lanes) const;
  void Store(Value offset, int64_t constant, std::span<const Value> lanes) const;

  // Replaces an element x by `x op operand`, if the hardware can do that atomically.
  bool TryAtomic(Op op, Value offset, Value operand) const;
  // Replaces an element x by update(x), in a compare-and-swap loop. Needs: at most 64 bits.
  void UpdateAtomically(Value offset, absl::FunctionRef<Value(Value)> update) const;
  // Stores an element that other threads may store too. Needs: at most 64 bits.
  void StoreAtomically(Value offset, Value element) const;

 private:
  // An element inside a word of 32 or 64 bits.
  struct Field {
    Value word_pointer;
    ElementType word_type;
    Value shift;
    Value mask;
  };

  Value LoadAtomically(Value offset) const;
  Field FieldOf(Value offset) const;
  Value InField(const Field& field, Value element) const;

  Value pointer_;
  KernelArgument argument_;
};

}  // namespace hlokit

#endif  // HLOKIT_EMITTERS_KERNELS_GLOBAL_ARRAY_H_
