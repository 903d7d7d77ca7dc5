#include "tools/html/plan_sections.h"

#include <algorithm>
#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "support/figure.h"
#include "tools/html/fusion_view.h"
#include "xla_passes/partitioner/fusion_graph.h"
#include "xla_passes/partitioner/partitioner.h"

namespace hlokit {
namespace {

constexpr size_t kMaxDrawings = 100;

bool IsInliningDecision(const Remark& remark) {
  using enum Remark::Kind;
  return remark.kind == kInline || remark.kind == kCall || remark.kind == kCut;
}

FusionView::Subgraph Caption(const Subgraph& subgraph, const Remark* remark) {
  if (remark == nullptr) return {subgraph.root, "inline", std::string(ReasonName(subgraph.reason))};
  FusionView::Subgraph caption = {subgraph.root, remark->decision, remark->ToString()};
  for (const auto& [name, number] : remark->numbers) {
    if (name == "maps" && number > 1) {
      absl::StrAppend(&caption.decision, ", needed at ", FormatFigure(number), " indices");
    }
  }
  if (remark->kind != Remark::Kind::kInline)
    caption.tone = remark->kind == Remark::Kind::kCut ? "good" : "warn";
  return caption;
}

// A plan keeps its decisions as remarks, so the subgraphs that they are about are found again.
Html Drawing(const FusionPlan& plan) {
  absl::flat_hash_map<std::string_view, const Remark*> decisions;
  for (const Remark& remark : plan.remarks) {
    if (IsInliningDecision(remark)) decisions[remark.subject] = &remark;
  }
  const auto decision_on = [&](const Instruction& instruction) {
    return decisions.contains(instruction.name()) ? decisions.at(instruction.name()) : nullptr;
  };
  const std::unique_ptr<Module> flat = plan.flat->Clone();
  std::vector<const Instruction*> cuts;
  for (const Instruction* instruction : flat->entry()->instructions()) {
    const Remark* remark = decision_on(*instruction);
    if (remark != nullptr && remark->kind == Remark::Kind::kCut) cuts.push_back(instruction);
  }
  Partition partition = PartitionByMaps(FusionGraph(*flat, cuts));

  FusionView view = {.body = flat->entry(), .subgraph_of = std::move(partition.subgraph_of)};
  for (const Instruction* array : flat->entry()->instructions()) {
    view.subgraph_of[array->index()] = view.subgraph_of[ProducerOf(*array).index()];
  }
  for (const Subgraph& subgraph : partition.subgraphs) {
    view.subgraphs.push_back(Caption(subgraph, decision_on(*subgraph.root)));
  }
  return DrawFusion(view);
}

Html Details(const FusionPlan& plan, size_t number) {
  Html others;
  for (const Remark& remark : plan.remarks) {
    if (!IsInliningDecision(remark)) others += Html::Element("li", remark.ToString());
  }
  return Html::Element("h3", {{"id", absl::StrCat("fusion-", number)}}, Html::Text(plan.name)) +
         Drawing(plan) +
         Html::Element("details", {},
                       Html::Element("summary", "Kernels") + Html::Element("ul", {}, others));
}

}  // namespace

std::vector<HtmlSection> PlanSections(std::span<const FusionPlan> plans,
                                      const PlanOptions& options) {
  std::vector<const FusionPlan*> order;
  for (const FusionPlan& plan : plans) order.push_back(&plan);
  std::ranges::stable_sort(order, std::greater(),
                           [](const FusionPlan* plan) { return plan->cost.code; });
  std::vector<std::vector<Html>> rows;
  Html drawings;
  for (size_t number = 0; number < order.size(); ++number) {
    const FusionPlan& plan = *order[number];
    Html name = Html::Text(plan.name);
    if (number < kMaxDrawings) {
      name = Html::Element("a", {{"href", absl::StrCat("#fusion-", number)}}, name);
      drawings += Details(plan, number);
    }
    const Cost budget = Budget(plan.unfused, options);
    rows.push_back({name});
    for (const double figure :
         {plan.flat->entry()->size() - 1.0, static_cast<double>(plan.kernels.size()),
          plan.cost.code, budget.code, plan.cost.work, budget.work}) {
      rows.back().push_back(Html::Text(FormatFigure(figure)));
    }
  }
  const Html table = HtmlTable(
      {"Fusion", ">Instructions", ">Kernels", ">Code", ">Its budget", ">Work", ">Its budget"},
      rows);
  return {{"Fusions", table}, {"Plans", drawings}};
}

}  // namespace hlokit
