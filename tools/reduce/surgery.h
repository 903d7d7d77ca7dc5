#ifndef HLOKIT_TOOLS_REDUCE_SURGERY_H_
#define HLOKIT_TOOLS_REDUCE_SURGERY_H_

#include <vector>

#include "absl/container/flat_hash_map.h"
#include "hlo/ir/module.h"

// What the reducer's edits share. Each costs at most a sweep over what it is given.
namespace hlokit {

// Has no entry for a computation that nothing calls.
using Callers = absl::flat_hash_map<const Computation*, std::vector<Instruction*>>;
Callers FindCallers(const Module& module);

// A call or a fusion: its operands are its callee's parameters.
bool IsPlainCall(const Instruction* instruction);

// By index, whether an instruction is the root or an operand.
std::vector<bool> FindUsed(const Computation& computation);

std::vector<Instruction*> ControlPredecessors(const Instruction& instruction);
void SetControlPredecessors(Instruction& instruction, std::vector<Instruction*> predecessors);

// Whether it is as simple as what StandIn would put in its place.
bool IsFiller(const Instruction& instruction);

// A value of that shape that depends on no other instruction. It is a new parameter in the entry,
// and in a computation that only the entry calls. Elsewhere it is an old parameter, or zeros.
Instruction* StandIn(const Shape& shape, Computation& computation, const Callers& callers);

// For each instruction that is to go, what its users read instead: null if it has none, and perhaps
// another that is to go.
using Replacements = absl::flat_hash_map<Instruction*, Instruction*>;

// Redirects the users, and strips what is to go of its operands and side effects.
void Replace(const Replacements& replacements, Module& module);

}  // namespace hlokit

#endif  // HLOKIT_TOOLS_REDUCE_SURGERY_H_
