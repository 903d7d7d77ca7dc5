#include "xla_passes/planner/kernel_builder.h"

#include <algorithm>
#include <functional>
#include <optional>
#include <ranges>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "xla_passes/indexing/index.h"
#include "xla_passes/planner/body_builder.h"
#include "xla_passes/planner/kernel_assembler.h"
#include "xla_passes/planner/part_cost.h"
#include "xla_passes/planner/parts.h"

namespace hlokit {
namespace {

using Kind = PlanBuffer::Kind;

// Tiles are not worth computing much of the fusion on both sides of them.
constexpr double kMaxExtraWorkForTiles = 1.5;

// What one kernel stores. The traversals of a group have equally many points, and become the part
// of the same number; the parts of scatters follow.
struct StageWork {
  std::vector<std::vector<Traversal>> groups;
  absl::flat_hash_map<int64_t, size_t> group_by_points;
  std::vector<const Instruction*> scatters;
  std::vector<Part> parts;
  bool needs_64_bits = false;

  void Add(const Traversal& traversal) {
    if (traversal.points == 0) return;
    const auto [found, is_new] = group_by_points.try_emplace(traversal.points, groups.size());
    if (is_new) groups.emplace_back();
    groups[found->second].push_back(traversal);
  }
};

class KernelBuilder {
 public:
  KernelBuilder(const FusionGraph& graph, const Decisions& decisions, const PlanOptions& options,
                FusionPlan& plan)
      : graph_(graph),
        decisions_(decisions),
        options_(options),
        plan_(plan),
        buffers_(graph.body().size(), -1),
        stages_(decisions.stage_count) {}

  void Run(bool best_traversals) {
    plan_.buffers.clear();
    plan_.kernels.clear();
    for (const Instruction* producer : graph_.producers()) AddBuffers(*producer, best_traversals);
    BuildFunctions();
    for (int number = 0; number < std::ssize(stages_); ++number) BuildPlainParts(number);
    plan_.cost = TotalCost();
    const bool is_bounded = options_.inline_policy == InlinePolicy::kBounded;
    const Cost budget = Budget(plan_.unfused, options_);
    if (is_bounded && !plan_.cost.FitsIn(budget)) return;

    // A control that is over budget still gets the schedules that cost nothing more.
    spare_ = {std::max(budget.code - plan_.cost.code, 0.0),
              std::max(budget.work - plan_.cost.work, 0.0)};
    for (int number = static_cast<int>(stages_.size()); number-- > 0;) BuildKernel(number);
    plan_.cost = cost_;
  }

 private:
  bool expands_calls() const { return options_.inline_policy == InlinePolicy::kAlways; }

  Stage StageOf(int number, bool& needs_64_bits) {
    return {graph_, decisions_, buffers_, number, needs_64_bits};
  }

  PlanBuffer& AddBuffer(const Instruction& array, Kind kind, int leaf) {
    buffers_[array.index()] = static_cast<int>(plan_.buffers.size());
    return plan_.buffers.emplace_back(kind, leaf, &array);
  }

  // Gives the producer's arrays their buffers, and their stage the job of filling them.
  void AddBuffers(const Instruction& producer, bool best_traversals) {
    if (producer.op() == Op::kParameter) {
      AddBuffer(producer, Kind::kOperand, producer.parameter_number());
    } else if (producer.op() == Op::kConstant && producer.literal().size() > 0 &&
               !producer.literal().IsSplat()) {
      AddBuffer(producer, Kind::kConstant, 0);
    }
    const Decision& decision = decisions_[producer];
    if (producer.op() == Op::kScatter) stages_[decision.stage].scatters.push_back(&producer);
    for (const Instruction* array : graph_.ArraysOf(producer)) {
      const int leaf = graph_.ResultLeaf(*array);
      if (leaf < 0 && decision.fate != Fate::kCut) continue;
      PlanBuffer& buffer =
          AddBuffer(*array, leaf < 0 ? Kind::kTemporary : Kind::kResult, std::max(leaf, 0));
      if (producer.op() == Op::kScatter) {
        if (const Instruction* parameter = InitialParameter(*array)) {
          buffer.starts_as = buffers_[parameter->index()];
        } else {
          stages_[decision.stage + 1].Add(InitialTraversal(*array));
        }
        continue;
      }
      for (const Traversal& traversal : TraversalsOf(*array, decision.stage, best_traversals)) {
        if (traversal.kind == Traversal::Kind::kUpdate) {
          buffer.starts_as = buffers_[SameBytesParameter(*traversal.guide->operand(0))->index()];
        }
        stages_[decision.stage].Add(traversal);
      }
    }
  }

  std::vector<Traversal> TraversalsOf(const Instruction& array, int stage, bool best) const {
    if (!best) return {WholeTraversal(array)};
    std::vector<Traversal> traversals = BestTraversals(graph_, array);
    // Following a hero that another kernel computes gains nothing.
    const auto is_pointless = [&](const Traversal& traversal) {
      return traversal.kind == Traversal::Kind::kRows &&
             decisions_[*traversal.guide].computed_in != stage;
    };
    return std::ranges::any_of(traversals, is_pointless) ? std::vector{WholeTraversal(array)}
                                                         : traversals;
  }

  // Callees come first, so that their cost is known.
  void BuildFunctions() {
    for (const Instruction* producer : graph_.producers()) {
      if (decisions_[*producer].fate != Fate::kCall) continue;
      functions_.resize(graph_.body().size());
      function_code_.resize(graph_.body().size());
      calls_.resize(graph_.body().size());
      const Stage stage = StageOf(decisions_[*producer].stage, functions_need_64_bits_);
      BodyBuilder builder(stage, {.function = producer});
      const Expr offset = builder.nodes().AddVariable(producer->shape().element_count());
      const NodeId result = builder.Element(*producer, IndexAt(offset, producer->shape()));
      const Body& body = functions_[producer->index()] = std::move(builder).Finish({result});
      const Cost cost = CostOfOneRun(body, calls_);
      calls_[producer->index()] = {expands_calls() ? cost.code : 0, cost.work};
      function_code_[producer->index()] = expands_calls() ? 0 : cost.code;
    }
  }

  void BuildPlainParts(int number) {
    StageWork& work = stages_[number];
    const Stage stage = StageOf(number, work.needs_64_bits);
    for (const std::vector<Traversal>& group : work.groups)
      work.parts.push_back(PlainPart(stage, group));
    for (const Instruction* scatter : work.scatters) {
      if (std::optional<Part> part = ScatterPart(stage, *scatter))
        work.parts.push_back(*std::move(part));
    }
  }

  Cost CostOfParts(std::span<const Part> parts) const {
    Cost cost;
    for (const Part& part : parts) cost += CostOf(part, calls_);
    if (functions_.empty()) return cost;
    for (const int function : FunctionsUsed(parts, functions_))
      cost.code += function_code_[function];
    return cost;
  }

  Cost TotalCost() const {
    Cost cost;
    for (const StageWork& work : stages_) cost += CostOfParts(work.parts);
    return cost;
  }

  void BuildKernel(int number) {
    StageWork& work = stages_[number];
    if (work.parts.empty()) return;
    const Stage stage = StageOf(number, work.needs_64_bits);
    int64_t shared_bytes = 0;
    for (size_t i = 0; i < work.groups.size(); ++i) {
      Improve(stage, work.groups[i], kMaxSharedBytes - shared_bytes, work.parts[i]);
      shared_bytes += SharedBytes(work.parts[i]);
    }
    for (const Part& part : work.parts) Explain("schedule", part, "");
    cost_ += CostOfParts(work.parts);
    KernelPlan& kernel =
        plan_.kernels.emplace_back(AssembleKernel(std::move(work.parts), functions_, plan_));
    kernel.expand_calls = expands_calls();
    if (work.needs_64_bits || (functions_need_64_bits_ && !kernel.functions.empty()))
      kernel.index_bits = 64;
  }

  // Replaces `plain` by the best schedule that applies and that the spare budget pays for.
  void Improve(const Stage& stage, std::span<const Traversal> group, int64_t shared_bytes,
               Part& plain) {
    const std::function<std::optional<Part>()> candidates[] = {
        [&] { return ReductionPart(stage, group, plain, /*modest=*/false); },
        [&] { return ReductionPart(stage, group, plain, /*modest=*/true); },
        [&] { return TransposePart(stage, group, plain); },
        [&] { return UnrolledPart(stage, group, plain); },
    };
    const Cost plain_cost = CostOfParts({&plain, 1});
    for (const auto& candidate : candidates) {
      std::optional<Part> part = candidate();
      if (!part) continue;
      const Cost cost = CostOfParts({&*part, 1});
      if (!(cost - plain_cost).FitsIn(spare_)) {
        Explain("declined", *part, "; over budget");
      } else if (SharedBytes(*part) > shared_bytes) {
        Explain("declined", *part, "; not enough shared memory");
      } else if (std::holds_alternative<TransposeSchedule>(part->schedule) &&
                 cost.work > plain_cost.work * kMaxExtraWorkForTiles) {
        Explain("declined", *part, "; it would compute too much twice");
      } else {
        spare_ -= cost - plain_cost;
        plain = *std::move(part);
        return;
      }
    }
  }

  void Explain(const char* decision, const Part& part, std::string_view reason) {
    const Cost cost = CostOf(part, calls_);
    plan_.remarks.push_back({decision,
                             absl::StrCat("kernel ", plan_.kernels.size()),
                             absl::StrCat(Describe(part.schedule), reason),
                             {{"code", cost.code}, {"work", cost.work}}});
  }

  const FusionGraph& graph_;
  const Decisions& decisions_;
  const PlanOptions& options_;
  FusionPlan& plan_;

  // By instruction index. The last three are empty if nothing is called.
  std::vector<int> buffers_;
  std::vector<Body> functions_;
  std::vector<double> function_code_;
  std::vector<Cost> calls_;
  bool functions_need_64_bits_ = false;

  std::vector<StageWork> stages_;
  Cost spare_;
  Cost cost_;
};

}  // namespace

void BuildKernels(const FusionGraph& graph, const Decisions& decisions, const PlanOptions& options,
                  bool best_traversals, FusionPlan& plan) {
  KernelBuilder(graph, decisions, options, plan).Run(best_traversals);
}

}  // namespace hlokit
