#ifndef HLOKIT_TOOLS_REDUCE_EDITS_H_
#define HLOKIT_TOOLS_REDUCE_EDITS_H_

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "hlo/ir/module.h"

// The ways to make a module smaller. They need not keep its meaning, nor even keep it valid: the
// reducer verifies and tests what comes out.
namespace hlokit {

// Where an edit could apply.
struct Site {
  // Null if that is the whole module.
  Instruction* instruction = nullptr;
  // Which branch, element or variant.
  int64_t part = 0;
};

struct ReducerEdit {
  std::string_view name;
  // In the same order for a module and its clone.
  std::vector<Site> (*find_sites)(const Module& module);
  // May leave instructions dead and out of order.
  void (*apply)(std::span<const Site> sites, Module& module);
  // Whether the sites are alternatives, the boldest first.
  bool one_at_a_time = false;
};

// Applies the edit, and deletes what that leaves unused. What was unused before stays, unless it is
// one of the sites: a failure may depend on it.
void ApplyEdit(const ReducerEdit& edit, std::span<const Site> sites, Module& module);

// In instruction_edits.cc.

// Deletes what has no user, side effects included.
extern const ReducerEdit kDropDeadCode;
extern const ReducerEdit kDropOutputs;
// Deletes instructions of the entry and nothing else: what they fed reads new parameters, and what
// fed only them becomes an output.
extern const ReducerEdit kCutEntry;
// Deletes instructions of other computations, with all that fed only them.
extern const ReducerEdit kCutCallees;
// Replaces an instruction by an operand of the same shape, which shortens a chain in the middle.
extern const ReducerEdit kBypass;
// Replaces a parameter of the entry by an earlier one of the same shape.
extern const ReducerEdit kShareParameters;

// In structure_edits.cc.

// Replaces a call or a fusion by its body, a loop by one trip, and a conditional by one branch.
extern const ReducerEdit kUnwrap;
// Makes another computation the entry.
extern const ReducerEdit kPromoteCallee;
extern const ReducerEdit kDropLoopState;
// Drops one kind of attribute, such as metadata, from the whole module.
extern const ReducerEdit kDropAnnotations;

// In dimension_edits.cc.

// Changes a size wherever it occurs.
extern const ReducerEdit kShrinkDimensions;

}  // namespace hlokit

#endif  // HLOKIT_TOOLS_REDUCE_EDITS_H_
