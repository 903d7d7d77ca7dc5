#ifndef HLOKIT_XLA_PASSES_PARTITIONER_FLATTEN_H_
#define HLOKIT_XLA_PASSES_PARTITIONER_FLATTEN_H_

#include <memory>

#include "absl/status/statusor.h"
#include "hlo/ir/module.h"

namespace hlokit {

// Calls can double a body at each level, so flattening has limits.
inline constexpr int kMaxFlatInstructions = 1 << 21;
inline constexpr int kMaxCallDepth = 256;

// Copies what `fusion` computes into the entry of a module of its own, in the flat form that the
// planner and the emitters work on:
//
//   - one parameter for each leaf of the operands, with the operand's layout;
//   - the root is a tuple with one operand for each leaf of the result. They are distinct, have the
//     result's layouts, and are neither parameters nor constants;
//   - no call, fusion, map or barrier, and no other tuple. A variadic op is read only through
//     get-tuple-elements, one for each of its results that is used, and all those of a scatter;
//   - a bitcast keeps the element type;
//   - every `to_apply` is a flat combiner (combiner.h) of scalar elementwise ops.
//
// An instruction that is no fusion is a body of one. Errors are those of PlanFusion.
absl::StatusOr<std::unique_ptr<Module>> Flatten(const Instruction& fusion);

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_PARTITIONER_FLATTEN_H_
