#include "tools/gate/node_count.h"

#include <vector>

#include "hlo/analysis/folds.h"

namespace hlokit {
namespace {

// `callees` has the nodes of each function whose calls are expanded, and 0 for the others.
double CountNodes(const Body& body, Folding folding, const KernelPlan& kernel,
                  const std::vector<double>& callees) {
  double count = 0;
  for (const Node& node : body.nodes) {
    size_t own = 1;
    if (node.kind == NodeKind::kJoinBits) own = node.operands.size();
    if (node.kind == NodeKind::kChoice) own = node.operands.size() / 2;
    if (node.kind == NodeKind::kSwitch) own = node.operands.size() - 1;
    if (node.kind == NodeKind::kCall) {
      own += kernel.functions[node.ref].arguments.size();
      count += callees[node.ref];
    }
    count += static_cast<double>(own);
  }
  for (const Loop& loop : body.loops) {
    for (const Reduction& reduction : loop.reductions) {
      const int merges = loop.cooperative ? folding.merges + (reduction.neutral_inits ? 0 : 1) : 0;
      count += static_cast<double>(CombinerSize(*reduction.combiner) *
                                   (std::ssize(reduction.terms) + merges));
    }
  }
  return count;
}

}  // namespace

double CountNodes(const FusionPlan& plan) {
  double count = 0;
  for (const KernelPlan& kernel : plan.kernels) {
    std::vector<double> callees(kernel.functions.size());
    for (size_t i = callees.size(); i-- > 0;) {
      const double own = CountNodes(kernel.functions[i].body, {}, kernel, callees);
      (kernel.expand_calls ? callees[i] : count) += own;
    }
    for (const Part& part : kernel.parts) {
      count += CostOf(part, [&](const Body& body, Folding folding) {
                 return Cost{.code = CountNodes(body, folding, kernel, callees)};
               }).code;
    }
  }
  return count;
}

}  // namespace hlokit
