#ifndef HLOKIT_XLA_PASSES_PLAN_BUDGET_H_
#define HLOKIT_XLA_PASSES_PLAN_BUDGET_H_

#include <cstdint>

#include "hlo/ir/computation.h"

namespace hlokit {

// The two things that can blow up. They are doubles because the controls reach 2^1000.
struct Cost {
  // Nodes emitted: operations, loads, stores, guards and index arithmetic.
  double code = 0;
  // Evaluations of an instruction at an index, over all threads and loop iterations.
  double work = 0;

  Cost& operator+=(Cost other) { return *this = *this + other; }
  Cost& operator-=(Cost other) { return *this = *this - other; }
  friend Cost operator+(Cost a, Cost b) { return {a.code + b.code, a.work + b.work}; }
  friend Cost operator-(Cost a, Cost b) { return {a.code - b.code, a.work - b.work}; }
  friend Cost operator*(Cost a, Cost b) { return {a.code * b.code, a.work * b.work}; }
  friend Cost operator*(Cost a, double factor) { return {a.code * factor, a.work * factor}; }
  bool FitsIn(Cost limit) const { return code <= limit.code && work <= limit.work; }
};

// What any fusion may spend on top of its factors, since a launch costs something too.
inline constexpr Cost kSlack = {.code = 256, .work = 65536};

enum class InlinePolicy : uint8_t {
  kBounded,
  // Controls that reproduce the two classic failures. They ignore the budgets, make no cut that is
  // not needed for correctness, and share nothing between call sites.
  kAlways,  // Code explodes.
  kNever,   // Work explodes.
};

// Whose emitters the cuts are made for.
enum class SplitFor : uint8_t { kHlokit, kXla };

struct PlanOptions {
  // Both are at least 1.
  double max_code_growth = 8;
  double max_recompute = 8;
  InlinePolicy inline_policy = InlinePolicy::kBounded;
  // Only `split-fusions` reads this.
  SplitFor split_for = SplitFor::kHlokit;
};

// How many terms are folded into one element of a reduce, reduce-window, dot or convolution.
bool HasSteps(const Instruction& instruction);
int64_t StepCount(const Instruction& instruction);

// The instructions of a scalar computation that compute something, and at least 1.
int CombinerSize(const Computation& combiner);

// An instruction's share of its fusion's size, and the evaluations that it takes unfused.
// docs/bound.md defines both. Needs: an instruction of a flat computation.
Cost UnfusedCost(const Instruction& instruction);
Cost UnfusedCost(const Computation& flat);

// What a fusion of that unfused cost may spend.
Cost Budget(Cost unfused, const PlanOptions& options);

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_PLAN_BUDGET_H_
