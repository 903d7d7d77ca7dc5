#ifndef HLOKIT_XLA_PASSES_PLANNER_INLINER_H_
#define HLOKIT_XLA_PASSES_PLANNER_INLINER_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "xla_passes/plan/fusion_plan.h"
#include "xla_passes/planner/fusion_graph.h"
#include "xla_passes/planner/partitioner.h"

namespace hlokit {

enum class Fate : uint8_t {
  kInline,  // One copy for each distinct index, shared by all users.
  kCall,    // One copy, as a function of the index.
  kCut,     // Stored by a kernel, and loaded by later ones.
};

// A stage is one kernel. Stages count back from the results, so the highest runs first.
struct Decision {
  Fate fate = Fate::kInline;
  // Of a result or a cut: the stage that stores it. Lower stages load a cut; any others that need
  // it compute it themselves. Of a call: the highest stage that calls it.
  int stage = 0;
  // The highest stage that computes it, or -1.
  int computed_in = -1;
};

struct Decisions {
  // By instruction index, for producers.
  std::vector<Decision> of;
  int stage_count = 1;
  std::vector<Remark> remarks;

  const Decision& operator[](const Instruction& producer) const { return of[producer.index()]; }
};

// How freely the inliner spends.
struct Spending {
  enum class Mode : uint8_t {
    // From the whole budget, giving up if that runs out. Tells whether the fusion needs any cut.
    kUpFront,
    // Each instruction pays in its share of the budget as it is reached, and nothing is borrowed.
    kAsEarned,
    // Nothing: everything but leaves and broadcasts is cut, which is the unfused graph.
    kNothing,
  };

  Mode mode = Mode::kAsEarned;
  // The part of the budgets to use.
  double fraction = 1;
  // Whether stored arrays get their BestTraversals rather than a WholeTraversal.
  bool best_traversals = true;
};

// Gives each subgraph its fate, users first, knowing by then every index at which it is needed.
//
// Costs here are estimates from (instruction, index) pairs; the planner measures the kernels that
// follow from the decisions. Empty only if kUpFront runs out.
// Cost: linear in the pairs paid for, and so in the budget.
std::optional<Decisions> DecideFates(const FusionGraph& graph, const Partition& partition,
                                     const PlanOptions& options, Spending spending);

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_PLANNER_INLINER_H_
