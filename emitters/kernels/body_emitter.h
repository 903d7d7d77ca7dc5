#ifndef HLOKIT_EMITTERS_KERNELS_BODY_EMITTER_H_
#define HLOKIT_EMITTERS_KERNELS_BODY_EMITTER_H_

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "emitters/ir/builder.h"
#include "emitters/kernels/global_array.h"
#include "emitters/kernels/routines.h"
#include "xla_passes/kernel_ir/kernel_plan.h"

namespace hlokit {

// The kernel or function that is being emitted.
struct Frame {
  Builder& builder;
  const KernelPlan& kernel;
  std::string kernel_name;
  const Routines& routines;
  // By argument number. In a function, only those that it was passed are set.
  std::vector<GlobalArray> arrays;

  ElementType index_type() const {
    return kernel.index_bits == 32 ? ElementType::kS32 : ElementType::kS64;
  }
  Value Index(int64_t value) const { return builder.Bits(index_type(), value); }
  std::string FunctionName(int function) const;
};

// The threads that share one point of a ReductionSchedule, as one of them sees it.
struct Team {
  int size = 1;
  // This thread's number among them.
  Value member;
  // False past the last point, where threads only keep the others company.
  Conjunction has_point;
  // Turns this thread's accumulators of each reduction into those of the whole team.
  std::function<void(std::span<const Reduction>, std::vector<Values>&)> merge;
};

// What a schedule gives a body.
struct BodyInputs {
  Values variables;
  std::function<Value(int number)> staged;
  const Team* team = nullptr;
};

// Emits each node of `body` once, where the plan put it, and returns the body's results. A vector
// load that is the first result is left to the schedule, which gets its address.
Values EmitBody(const Frame& frame, const Body& body, const BodyInputs& inputs);

}  // namespace hlokit

#endif  // HLOKIT_EMITTERS_KERNELS_BODY_EMITTER_H_
