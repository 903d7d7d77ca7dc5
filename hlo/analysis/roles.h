#ifndef HLOKIT_HLO_ANALYSIS_ROLES_H_
#define HLOKIT_HLO_ANALYSIS_ROLES_H_

#include <cstdint>

#include "hlo/ir/computation.h"

namespace hlokit {

// How an instruction outside any fusion becomes steps.
enum class Role : uint8_t {
  kParameter,
  kConstant,
  // Views, which launch nothing.
  kForward,      // Its leaves are the first leaves of its operands, taken in order.
  kElement,      // get-tuple-element
  kReinterpret,  // Its operand's bytes under another shape.
  kToken,
  // Structure.
  kCall,
  kWhile,
  kConditional,
  // Steps.
  kTransfer,     // A move to the host or back (offload.h), unless its operand is there already.
  kCopyStart,    // Its operand, moved or not; that again; and a context that nothing reads.
  kZero,         // All bits zero, on the only device there is.
  kKernels,      // Whatever the planner makes of it.
  kLibraryCall,  // A custom call to a vendor's library.
  kRuntimeCall,  // It needs other devices or the host, or is any other custom call.
  kPtxCall,      // A custom call that brings its kernel as PTX.
};

Role RoleOf(const Instruction& instruction);

// For a library call or a runtime call: the target of a custom call, or else the op.
std::string_view ExternalName(const Instruction& call);

// Whether the instructions of what it calls become steps, as opposed to parts of a kernel.
constexpr bool RunsCallees(Role role) {
  return role == Role::kCall || role == Role::kWhile || role == Role::kConditional;
}

// Whether two arrays of equal dimensions put each element at the same place in memory.
bool HaveSameBytes(const Shape& a, const Shape& b);

}  // namespace hlokit

#endif  // HLOKIT_HLO_ANALYSIS_ROLES_H_
