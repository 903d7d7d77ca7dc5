#ifndef HLOKIT_TOOLS_HTML_PLAN_SECTIONS_H_
#define HLOKIT_TOOLS_HTML_PLAN_SECTIONS_H_

#include <span>
#include <vector>

#include "tools/html/page.h"
#include "xla_passes/kernel_ir/fusion_plan.h"

namespace hlokit {

// A table of the plans, the one with the most code first, and a drawing of each of the first 100.
std::vector<HtmlSection> PlanSections(std::span<const FusionPlan> plans,
                                      const PlanOptions& options);

}  // namespace hlokit

#endif  // HLOKIT_TOOLS_HTML_PLAN_SECTIONS_H_
