#include "xla_passes/kernel_ir/checker.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "absl/strings/str_cat.h"
#include "hlo/analysis/folds.h"
#include "support/status_macros.h"
#include "xla_passes/common/prices.h"

namespace hlokit {
namespace {

template <typename... Words>
absl::Status Require(bool condition, const Words&... words) {
  return condition ? absl::OkStatus() : absl::InternalError(absl::StrCat(words...));
}

bool IsEvaluation(NodeKind kind) { return kind >= NodeKind::kMove && kind <= NodeKind::kSwitch; }

// Walks a body as one thread would run it, and counts.
class Walk {
 public:
  Walk(const KernelPlan& kernel, const Body& body, const std::vector<Cost>& functions,
       Folding folding = {})
      : kernel_(kernel),
        body_(body),
        functions_(functions),
        folding_(folding),
        visible_(body.nodes.size()) {}

  // The code of the body, and the work of running it for one point.
  absl::StatusOr<Cost> Run() && {
    HLOKIT_ASSIGN_OR_RETURN(double work, Enter(0, folding_.threads));
    HLOKIT_RETURN_IF_ERROR(RequireVisible(body_.results));
    if (body_.leader_region >= 0) {
      HLOKIT_ASSIGN_OR_RETURN(const double leaders, Enter(body_.leader_region, 1));
      work += leaders;
    }
    HLOKIT_RETURN_IF_ERROR(
        Require(visited_ == body_.nodes.size(), "a node is in no region that runs"));
    return Cost{code_, work};
  }

 private:
  absl::Status RequireVisible(std::span<const NodeId> ids) const {
    for (const NodeId id : ids) {
      if (id < 0 || id >= std::ssize(visible_) || !visible_[id]) {
        return absl::InternalError(absl::StrCat("node ", id, " is used where it has no value"));
      }
    }
    return absl::OkStatus();
  }

  // Returns the work of running the region `runs` times. Its nodes stay visible until Leave.
  absl::StatusOr<double> Enter(int region, double runs) {
    double work = 0;
    for (const NodeId id : body_.regions[region].nodes) {
      HLOKIT_ASSIGN_OR_RETURN(const double own, Visit(body_.nodes[id], runs));
      work += own;
      visible_[id] = true;
      ++visited_;
    }
    return work;
  }

  void Leave(int region) {
    for (const NodeId id : body_.regions[region].nodes) visible_[id] = false;
  }

  absl::StatusOr<double> Visit(const Node& node, double runs) {
    if (node.kind == NodeKind::kLoop) return VisitLoop(body_.loops[node.ref], runs);
    if (node.kind == NodeKind::kSwitch) return VisitSwitch(node, runs);
    HLOKIT_RETURN_IF_ERROR(RequireVisible(node.operands));
    size_t operations = 1;
    if (node.kind == NodeKind::kJoinBits) operations = node.operands.size();
    if (node.kind == NodeKind::kChoice) operations = node.operands.size() / 2;
    code_ += node.kind == NodeKind::kElementwise ? PriceOf(*node.instruction)
                                                 : static_cast<double>(operations);

    if (node.kind == NodeKind::kLoad || node.kind == NodeKind::kStore) {
      const auto forbidden =
          node.kind == NodeKind::kLoad ? KernelArgument::Use::kWrite : KernelArgument::Use::kRead;
      HLOKIT_RETURN_IF_ERROR(Require(kernel_.arguments[node.ref].use != forbidden, "argument ",
                                     node.ref, " is used against its declaration"));
    }
    if (node.kind == NodeKind::kCall) {
      const Cost callee = functions_[node.ref];
      HLOKIT_RETURN_IF_ERROR(Require(callee.code > 0, "a function calls an earlier one"));
      code_ += static_cast<double>(kernel_.functions[node.ref].arguments.size());
      if (kernel_.expand_calls) code_ += callee.code;
      return runs * callee.work;
    }
    return IsEvaluation(node.kind) ? runs : 0;
  }

  absl::StatusOr<double> VisitSwitch(const Node& node, double runs) {
    const std::span<const NodeId> operands = node.operands;
    HLOKIT_RETURN_IF_ERROR(RequireVisible(operands.first(1)));
    double longest = 0;
    for (size_t arm = 1; arm < operands.size(); ++arm) {
      const int region = body_.switches[node.ref].first_region + static_cast<int>(arm) - 1;
      HLOKIT_ASSIGN_OR_RETURN(const double work, Enter(region, runs));
      HLOKIT_RETURN_IF_ERROR(RequireVisible(operands.subspan(arm, 1)));
      Leave(region);
      longest = std::max(longest, work);
      ++code_;
    }
    return runs + longest;
  }

  absl::StatusOr<double> VisitLoop(const Loop& loop, double runs) {
    for (const Reduction& reduction : loop.reductions) {
      HLOKIT_RETURN_IF_ERROR(RequireVisible(reduction.inits));
    }
    const double trips =
        runs * static_cast<double>(loop.iterations) / (loop.cooperative ? folding_.threads : 1);
    const double code_before = code_;
    HLOKIT_ASSIGN_OR_RETURN(double work, Enter(loop.region, trips));
    code_ += (code_ - code_before) * (loop.copies - 1) + kLoopPrice;
    for (const Reduction& reduction : loop.reductions) {
      const double size = CombinerSize(*reduction.combiner);
      const double price = PriceOf(*reduction.combiner);
      for (const Reduction::Term& term : reduction.terms) {
        HLOKIT_RETURN_IF_ERROR(RequireVisible(term.values));
        if (term.guard != kNoNode) HLOKIT_RETURN_IF_ERROR(RequireVisible({&term.guard, 1}));
        code_ += price * loop.copies;
        work += size * trips;
      }
      if (!loop.cooperative) continue;
      const int merges = folding_.merges + static_cast<int>(!reduction.neutral_inits);
      code_ += (price + kShufflePrice) * merges;
      work += size * merges * runs;
    }
    Leave(loop.region);
    return work;
  }

  const KernelPlan& kernel_;
  const Body& body_;
  const std::vector<Cost>& functions_;
  const Folding folding_;
  std::vector<bool> visible_;
  size_t visited_ = 0;
  double code_ = 0;
};

absl::StatusOr<Cost> CheckPart(const KernelPlan& kernel, const Part& part,
                               const std::vector<Cost>& functions) {
  absl::Status status;
  const Cost total = CostOf(part, [&](const Body& body, Folding folding) {
    const absl::StatusOr<Cost> cost = Walk(kernel, body, functions, folding).Run();
    status.Update(cost.status());
    return cost.value_or(Cost());
  });
  HLOKIT_RETURN_IF_ERROR(status);
  return total;
}

absl::StatusOr<Cost> CheckKernel(const KernelPlan& kernel) {
  Cost total;
  std::vector<Cost> functions(kernel.functions.size());
  for (size_t i = functions.size(); i-- > 0;) {
    HLOKIT_ASSIGN_OR_RETURN(functions[i], Walk(kernel, kernel.functions[i].body, functions).Run());
    if (!kernel.expand_calls) total.code += functions[i].code;
  }
  int64_t shared_bytes = 0;
  for (const Part& part : kernel.parts) {
    HLOKIT_ASSIGN_OR_RETURN(const Cost cost, CheckPart(kernel, part, functions));
    total += cost;
    shared_bytes += SharedBytes(part);
  }
  HLOKIT_RETURN_IF_ERROR(Require(shared_bytes <= kMaxSharedBytes, "too much shared memory"));
  return total;
}

absl::Status CheckDataFlow(const FusionPlan& plan) {
  std::vector<bool> written;
  written.reserve(plan.buffers.size());
  for (const PlanBuffer& buffer : plan.buffers) {
    written.push_back(buffer.kind == PlanBuffer::Kind::kOperand ||
                      buffer.kind == PlanBuffer::Kind::kConstant || buffer.starts_as >= 0 ||
                      buffer.array->shape().element_count() == 0);
  }
  for (const KernelPlan& kernel : plan.kernels) {
    for (const KernelArgument& argument : kernel.arguments) {
      const PlanBuffer& buffer = plan.buffers[argument.buffer];
      if (argument.use == KernelArgument::Use::kRead) {
        HLOKIT_RETURN_IF_ERROR(Require(written[argument.buffer], buffer.array->name(),
                                       " is read before it is written"));
      } else {
        HLOKIT_RETURN_IF_ERROR(
            Require(buffer.kind != PlanBuffer::Kind::kOperand, "an operand is written"));
        written[argument.buffer] = true;
      }
    }
  }
  int results = 0;
  for (size_t i = 0; i < plan.buffers.size(); ++i) {
    if (plan.buffers[i].kind == PlanBuffer::Kind::kResult && written[i]) ++results;
  }
  return Require(results == plan.flat->entry()->root()->operand_count(),
                 "a result is never written");
}

bool Agree(double a, double b) { return a == b || std::abs(a - b) <= 1e-9 * a; }

absl::StatusOr<Cost> Check(const FusionPlan& plan, const PlanOptions& options) {
  HLOKIT_RETURN_IF_ERROR(CheckDataFlow(plan));
  Cost cost;
  for (const KernelPlan& kernel : plan.kernels) {
    HLOKIT_ASSIGN_OR_RETURN(const Cost own, CheckKernel(kernel));
    cost += own;
  }
  HLOKIT_RETURN_IF_ERROR(Require(
      Agree(cost.code, plan.cost.code) && Agree(cost.work, plan.cost.work), "it claims code ",
      plan.cost.code, " and work ", plan.cost.work, ", but has ", cost.code, " and ", cost.work));
  if (options.inline_policy != InlinePolicy::kBounded) return cost;
  const Cost budget = Budget(UnfusedCost(*plan.flat->entry()), options) * (1 + 1e-9);
  HLOKIT_RETURN_IF_ERROR(Require(cost.code <= budget.code, "code ", cost.code,
                                 " is over the budget of ", budget.code));
  HLOKIT_RETURN_IF_ERROR(Require(cost.work <= budget.work, "work ", cost.work,
                                 " is over the budget of ", budget.work));
  return cost;
}

}  // namespace

absl::StatusOr<Cost> CheckPlan(const FusionPlan& plan, const PlanOptions& options) {
  absl::StatusOr<Cost> cost = Check(plan, options);
  if (cost.ok()) return cost;
  return absl::InternalError(
      absl::StrCat("bad plan for ", plan.name, ": ", cost.status().message()));
}

}  // namespace hlokit
