#ifndef HLOKIT_EMITTERS_KERNELS_ROUTINES_H_
#define HLOKIT_EMITTERS_KERNELS_ROUTINES_H_

#include <span>
#include <string>
#include <tuple>

#include "absl/container/flat_hash_map.h"
#include "emitters/ir/builder.h"
#include "xla_passes/kernel_ir/kernel_plan.h"

namespace hlokit {

// The costly ops that a kernel repeats, such as sines. Each is a function that all its uses call.
class Routines {
 public:
  // Emits the functions. Needs: `builder` is not inside a function.
  Routines(Builder& builder, const std::string& kernel_name, const KernelPlan& kernel);

  // A call if the op has a function, and otherwise the op's own code.
  Value Emit(const Instruction& elementwise, std::span<const Value> operands) const;

 private:
  // An op, the type of its operands, and that of its result.
  using Key = std::tuple<Op, ElementType, ElementType>;
  static Key KeyOf(const Instruction& routine);

  absl::flat_hash_map<Key, std::string> names_;
};

}  // namespace hlokit

#endif  // HLOKIT_EMITTERS_KERNELS_ROUTINES_H_
