#include "xla_passes/kernel_builder/kernel_builder.h"

#include <algorithm>
#include <limits>
#include <optional>
#include <ranges>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "hlo/analysis/folds.h"
#include "xla_passes/indexing/index.h"
#include "xla_passes/kernel_builder/body_builder.h"
#include "xla_passes/kernel_builder/kernel_assembler.h"
#include "xla_passes/kernel_builder/part_cost.h"
#include "xla_passes/kernel_builder/parts.h"
#include "xla_passes/kernel_builder/unrolling.h"

namespace hlokit {
namespace {

using Kind = PlanBuffer::Kind;

// Tiles are not worth computing much of the fusion on both sides of them.
constexpr double kMaxWorkGrowthForTiles = 1.5;
constexpr double kUnlimited = std::numeric_limits<double>::infinity();

struct SortJob {
  const Instruction* sort;
  SortPass pass;
  std::vector<SortTarget> targets;
};

// What one level stores. The traversals of a group have equally many points, and become the part of
// the same number; the parts of scatters follow. A sort needs all the shared memory, and so a
// kernel of its own.
struct LevelWork {
  std::vector<std::vector<Traversal>> groups;
  // By points, tiled product, and StepsApart.
  absl::flat_hash_map<std::tuple<int64_t, const Instruction*, int64_t>, size_t> group_of;
  std::vector<const Instruction*> scatters;
  std::vector<SortJob> sorts;
  std::vector<Part> parts;
  std::vector<Part> sort_parts;
  bool needs_64_bits = false;
};

class KernelBuilder {
 public:
  KernelBuilder(const FusionGraph& graph, const InlineDecisions& decisions,
                const PlanOptions& options, bool best_traversals, FusionPlan& plan)
      : graph_(graph),
        decisions_(decisions),
        options_(options),
        best_traversals_(best_traversals),
        plan_(plan),
        buffers_(graph.body().size(), -1),
        levels_(decisions.level_count) {}

  void Run() {
    plan_.buffers.clear();
    plan_.kernels.clear();
    for (const Instruction* producer : graph_.producers()) AddBuffers(*producer);
    BuildFunctions();
    for (int level = 0; level < std::ssize(levels_); ++level) BuildPlainParts(level);
    plan_.cost = TotalCost();
    const bool is_bounded = options_.inline_policy == InlinePolicy::kBounded;
    const Cost budget = Budget(plan_.unfused, options_);
    if (is_bounded && !plan_.cost.FitsIn(budget)) return;

    // A control that is over budget still gets the schedules that cost nothing more.
    spare_ = {std::max(budget.code - plan_.cost.code, 0.0),
              std::max(budget.work - plan_.cost.work, 0.0)};
    for (int level = static_cast<int>(levels_.size()); level-- > 0;) ChooseSchedules(level);
    // Unrolling gains less than any schedule does, so it gets what they leave.
    for (LevelWork& work : std::views::reverse(levels_)) {
      spare_.code -= UnrollLoops(work.parts, calls_, spare_.code);
      if (!work.parts.empty()) AddKernel(std::move(work.parts), work.needs_64_bits);
      for (Part& part : work.sort_parts) AddKernel({std::move(part)}, work.needs_64_bits);
    }
    plan_.cost = cost_;
  }

 private:
  bool expands_calls() const { return options_.inline_policy == InlinePolicy::kAlways; }

  KernelContext ContextOf(int level, bool& needs_64_bits) {
    return {graph_, decisions_, buffers_, options_.target, level, needs_64_bits};
  }

  PlanBuffer& AddBuffer(const Instruction& array, Kind kind, int leaf) {
    buffers_[array.index()] = static_cast<int>(plan_.buffers.size());
    return plan_.buffers.emplace_back(kind, leaf, &array);
  }

  // Gives the producer's arrays their buffers, and their level the job of filling them.
  void AddBuffers(const Instruction& producer) {
    if (producer.op() == Op::kParameter) {
      AddBuffer(producer, Kind::kOperand, producer.parameter_number());
    } else if (producer.op() == Op::kConstant && producer.literal().size() > 0 &&
               !producer.literal().IsSplat()) {
      AddBuffer(producer, Kind::kConstant, 0);
    }
    const InlineDecision& decision = decisions_[producer];
    if (producer.op() == Op::kScatter && HasUpdates(producer)) {
      levels_[decision.stored_at].scatters.push_back(&producer);
    }
    for (const Instruction* array : graph_.ArraysOf(producer)) {
      const int leaf = graph_.ResultLeaf(*array);
      if (leaf < 0 && decision.action != InlineAction::kCut) continue;
      PlanBuffer& buffer =
          AddBuffer(*array, leaf < 0 ? Kind::kTemporary : Kind::kResult, std::max(leaf, 0));
      if (producer.op() == Op::kSort) continue;
      if (producer.op() == Op::kScatter) {
        if (const Instruction* parameter = InitialParameter(*array)) {
          buffer.starts_as = buffers_[parameter->index()];
        } else {
          AddTraversal(decision.stored_at + 1, InitialTraversal(*array));
        }
        continue;
      }
      for (const Traversal& traversal : TraversalsOf(*array, decision.stored_at)) {
        if (traversal.kind == Traversal::Kind::kUpdate) {
          buffer.starts_as = buffers_[SameBytesParameter(*traversal.guide->operand(0))->index()];
        }
        AddTraversal(decision.stored_at, traversal);
      }
    }
    if (producer.op() == Op::kSort) AddSort(producer, decision.stored_at);
  }

  // Stored folds of different lengths would run one after the other in a part. If they are too few
  // to fill the GPU, they get a part each.
  int64_t StepsApart(const Traversal& traversal) const {
    const Instruction& fold =
        traversal.kind == Traversal::Kind::kRows ? *traversal.guide : ProducerOf(*traversal.array);
    const bool is_few = traversal.points * kWarpSize < options_.target.resident_threads;
    return is_few && HasSteps(fold) && graph_.MustBeStored(fold) ? StepCount(fold) : 0;
  }

  void AddTraversal(int level, const Traversal& traversal) {
    if (traversal.points == 0) return;
    LevelWork& work = levels_[level];
    const Instruction* product =
        best_traversals_ ? TiledProductOf(ContextOf(level, work.needs_64_bits), traversal)
                         : nullptr;
    const auto [found, is_new] = work.group_of.try_emplace(
        {traversal.points, product, StepsApart(traversal)}, work.groups.size());
    if (is_new) work.groups.emplace_back();
    work.groups[found->second].push_back(traversal);
  }

  // An operand whose result is not used needs a buffer only to get from pass to pass.
  void AddSort(const Instruction& sort, int last_level) {
    if (ArrayShapeOf(sort).element_count() == 0) return;
    const std::vector<SortPass> passes = SortPasses(sort);
    std::vector<SortTarget> targets(sort.operand_count());
    for (const Instruction* array : graph_.ArraysOf(sort)) {
      targets[array->integer(Attr::kIndex)] = {buffers_[array->index()], &array->shape()};
    }
    for (int i = 0; i < sort.operand_count(); ++i) {
      if (targets[i].shape != nullptr) continue;
      targets[i].shape = &sort.operand(i)->shape();
      if (passes.size() == 1) continue;
      targets[i].buffer = static_cast<int>(plan_.buffers.size());
      plan_.buffers.emplace_back(Kind::kTemporary, 0, sort.operand(i));
    }
    for (int level = last_level; const SortPass& pass : std::views::reverse(passes)) {
      levels_[level++].sorts.push_back({&sort, pass, targets});
    }
  }

  std::vector<Traversal> TraversalsOf(const Instruction& array, int level) const {
    if (!best_traversals_) return {WholeTraversal(array)};
    std::vector<Traversal> traversals = BestTraversals(graph_, array);
    // Following a hero that another kernel computes gains nothing.
    const auto is_pointless = [&](const Traversal& traversal) {
      return traversal.kind == Traversal::Kind::kRows &&
             decisions_[*traversal.guide].computed_at != level;
    };
    return std::ranges::any_of(traversals, is_pointless) ? std::vector{WholeTraversal(array)}
                                                         : traversals;
  }

  // Callees come first, so that their cost is known.
  void BuildFunctions() {
    absl::flat_hash_map<int, std::vector<int>> arrays;
    for (const Instruction* producer : graph_.producers()) {
      if (decisions_[*producer].action != InlineAction::kCall) continue;
      functions_.resize(graph_.body().size());
      function_code_.resize(graph_.body().size());
      calls_.resize(graph_.body().size());
      const KernelContext context =
          ContextOf(decisions_[*producer].computed_at, functions_need_64_bits_);
      BodyBuilder builder(context, {.function = producer});
      const Expr offset = builder.nodes().AddVariable(producer->shape().element_count());
      const NodeId result = builder.Element(*producer, IndexAt(offset, producer->shape()));
      const Body& body = functions_[producer->index()] = std::move(builder).Finish({result});
      const Cost cost = CostOfOneRun(body, calls_);
      std::vector<int> own =
          ArraysLoaded(body, [&](int callee) -> const auto& { return arrays.at(callee); });
      const auto pointers = static_cast<double>(own.size());
      arrays[producer->index()] = std::move(own);
      calls_[producer->index()] = {pointers + (expands_calls() ? cost.code : 0), cost.work};
      function_code_[producer->index()] = expands_calls() ? 0 : cost.code;
    }
  }

  void BuildPlainParts(int level) {
    LevelWork& work = levels_[level];
    const KernelContext context = ContextOf(level, work.needs_64_bits);
    for (const std::vector<Traversal>& group : work.groups) {
      work.parts.push_back(PlainPart(context, group));
    }
    for (const Instruction* scatter : work.scatters) {
      work.parts.push_back(ScatterPart(context, *scatter));
    }
    for (const SortJob& job : work.sorts) {
      work.sort_parts.push_back(SortPart(context, *job.sort, job.pass, job.targets));
    }
  }

  Cost CostOfParts(std::span<const Part> parts) const {
    Cost cost;
    for (const Part& part : parts) cost += CostOf(part, calls_);
    if (functions_.empty()) return cost;
    for (const int function : FunctionsUsed(parts, functions_)) {
      cost.code += function_code_[function];
    }
    return cost;
  }

  Cost TotalCost() const {
    Cost cost;
    for (const LevelWork& work : levels_) {
      cost += CostOfParts(work.parts);
      for (const Part& part : work.sort_parts) cost += CostOfParts({&part, 1});
    }
    return cost;
  }

  void ChooseSchedules(int level) {
    LevelWork& work = levels_[level];
    const KernelContext context = ContextOf(level, work.needs_64_bits);
    int64_t shared_bytes = 0;
    for (size_t i = 0; i < work.groups.size(); ++i) {
      Improve(context, work.groups[i], options_.target.max_shared_bytes - shared_bytes,
              work.parts[i]);
      shared_bytes += SharedBytes(work.parts[i]);
    }
    for (size_t i = work.groups.size(); const Instruction* scatter : work.scatters) {
      Part& plain = work.parts[i++];
      Adopt(UnrolledScatterPart(context, *scatter, plain), 0, kUnlimited, plain);
    }
    kernel_number_ += (work.parts.empty() ? 0 : 1) + std::ssize(work.sort_parts);
  }

  void AddKernel(std::vector<Part> parts, bool needs_64_bits) {
    for (const Part& part : parts) Explain(Remark::Kind::kSchedule, part, "");
    cost_ += CostOfParts(parts);
    KernelPlan& kernel =
        plan_.kernels.emplace_back(AssembleKernel(std::move(parts), functions_, plan_));
    kernel.expand_calls = expands_calls();
    if (needs_64_bits || (functions_need_64_bits_ && !kernel.functions.empty())) {
      kernel.index_bits = 64;
    }
  }

  // Replaces `plain` by the first candidate that applies and that the spare budget covers.
  void Improve(const KernelContext& context, std::span<const Traversal> group, int64_t shared_bytes,
               Part& plain) {
    const auto adopt = [&](std::optional<Part> part, double max_work_growth = kUnlimited) {
      return Adopt(std::move(part), shared_bytes, max_work_growth, plain);
    };
    if (best_traversals_ && (adopt(MmaPart(context, group)) || adopt(MatmulPart(context, group))))
      return;
    for (const Unrolling unrolling : {Unrolling::kAllowed, Unrolling::kNone}) {
      if (adopt(ReductionPart(context, group, plain, unrolling))) return;
    }
    for (const Unrolling unrolling : {Unrolling::kAllowed, Unrolling::kNone}) {
      if (adopt(TransposePart(context, group, plain, unrolling), kMaxWorkGrowthForTiles)) return;
    }
    adopt(UnrolledPart(context, group, plain));
  }

  // Replaces `plain` by `part`, if there is one and it is within the limits.
  bool Adopt(std::optional<Part> part, int64_t shared_bytes, double max_work_growth, Part& plain) {
    if (!part) return false;
    const Cost plain_cost = CostOfParts({&plain, 1});
    const Cost cost = CostOfParts({&*part, 1});
    if (!(cost - plain_cost).FitsIn(spare_)) {
      Explain(Remark::Kind::kDecline, *part, "; over budget");
    } else if (SharedBytes(*part) > shared_bytes) {
      Explain(Remark::Kind::kDecline, *part, "; not enough shared memory");
    } else if (cost.work > plain_cost.work * max_work_growth) {
      Explain(Remark::Kind::kDecline, *part, "; it would compute too much twice");
    } else {
      spare_ -= cost - plain_cost;
      plain = *std::move(part);
      return true;
    }
    return false;
  }

  void Explain(Remark::Kind kind, const Part& part, std::string_view reason) {
    const Cost cost = CostOf(part, calls_);
    plan_.remarks.push_back(Remark::Of(
        kind,
        absl::StrCat("kernel ",
                     kind == Remark::Kind::kSchedule ? std::ssize(plan_.kernels) : kernel_number_),
        absl::StrCat(Describe(part.schedule), reason), {{"code", cost.code}, {"work", cost.work}}));
  }

  const FusionGraph& graph_;
  const InlineDecisions& decisions_;
  const PlanOptions& options_;
  const bool best_traversals_;
  FusionPlan& plan_;

  // By instruction index. The last three are empty if nothing is called.
  std::vector<int> buffers_;
  std::vector<Body> functions_;
  std::vector<double> function_code_;
  std::vector<Cost> calls_;
  bool functions_need_64_bits_ = false;

  std::vector<LevelWork> levels_;
  // Of the kernel whose schedules are being chosen.
  int64_t kernel_number_ = 0;
  Cost spare_;
  Cost cost_;
};

}  // namespace

void BuildKernels(const FusionGraph& graph, const InlineDecisions& decisions,
                  const PlanOptions& options, bool best_traversals, FusionPlan& plan) {
  KernelBuilder(graph, decisions, options, best_traversals, plan).Run();
}

}  // namespace hlokit
