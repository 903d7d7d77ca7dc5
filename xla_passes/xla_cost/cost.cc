#include "xla_passes/xla_cost/cost.h"

#include <algorithm>
#include <ranges>

#include "absl/container/flat_hash_set.h"
#include "xla_passes/xla_cost/accesses.h"

namespace hlokit {
namespace {

using enum XlaMeasure;

struct MeasureInfo {
  std::string_view name;
  double limit;
};

constexpr MeasureInfo kMeasureInfo[] = {
    {"code", 12000},  {"work", 100},       {"index", 1000},
    {"length", 5000}, {"emission", 30000}, {"inlining", 30000},
};
static_assert(std::size(kMeasureInfo) == kXlaMeasures.size());

// Fewer evaluations than this take a GPU no longer than a launch.
constexpr double kLaunchWork = 1 << 20;

// By instruction index: whether it is a result of the fusion, rather than a tuple of them.
std::vector<bool> Results(const Computation& body) {
  std::vector<bool> is_result(body.size());
  is_result[body.root()->index()] = true;
  for (const Instruction* instruction : std::views::reverse(body.instructions())) {
    if (instruction->op() != Op::kTuple || !is_result[instruction->index()]) continue;
    is_result[instruction->index()] = false;
    for (const Instruction* operand : instruction->operands()) is_result[operand->index()] = true;
  }
  return is_result;
}

}  // namespace

std::string_view MeasureName(XlaMeasure measure) {
  return kMeasureInfo[static_cast<int>(measure)].name;
}

double HealthyLimit(XlaMeasure measure) { return kMeasureInfo[static_cast<int>(measure)].limit; }

XlaMeasure XlaCost::Worst() const {
  return std::ranges::max(kXlaMeasures, {}, [&](XlaMeasure measure) {
    return (*this)[measure] / HealthyLimit(measure);
  });
}

XlaEstimate EstimateXlaCost(const Computation& body, XlaVersion version) {
  AccessTracer tracer(body);
  XlaPartitioner partitioner(body, version, tracer);
  CopyCounter expansion(body, tracer);
  const std::vector<bool> is_result = Results(body);
  XlaEstimate estimate = {.shares = std::vector<XlaCost>(body.size()),
                          .needs = std::vector<Need>(body.size())};
  double unfused_work = kLaunchWork;
  for (const Instruction* instruction : std::views::reverse(body.instructions())) {
    if (is_result[instruction->index()]) expansion.Store(*instruction, 0);
    const Need need = expansion.NeedOf(*instruction);
    const double work_per_element =
        CodeOf(*instruction) * std::max<int64_t>(tracer.Steps(*instruction), 1);
    XlaCost& share = estimate.shares[instruction->index()];
    share[kCode] = need.copies * CodeOf(*instruction);
    share[kWork] = need.evaluations * work_per_element;
    share[kIndex] = need.index_size;
    share[kLength] = 1;
    share[kEmission] = partitioner.EmissionsOf(*instruction) - 1;
    estimate.needs[instruction->index()] = need;
    estimate.plain_code += CodeOf(*instruction);
    unfused_work += ElementCount(*instruction) * std::max(work_per_element, 1.0);
    expansion.Visit(*instruction);
    partitioner.Visit(*instruction, instruction == body.root());
  }

  estimate.functions = partitioner.functions();
  estimate.function_of = partitioner.function_of();
  std::vector<double> distinct_calls;
  distinct_calls.reserve(estimate.functions.size());
  for (const XlaFunction& function : estimate.functions) {
    distinct_calls.push_back(std::max(estimate.needs[function.root->index()].copies, 1.0));
  }
  estimate.inlining = ReplayInliner(partitioner, distinct_calls, version);
  for (size_t i = 0; i < estimate.functions.size(); ++i) {
    estimate.shares[estimate.functions[i].root->index()][kInlining] =
        estimate.inlining[i].copied_operations;
  }

  for (XlaCost& share : estimate.shares) {
    share[kWork] /= unfused_work;
    for (const XlaMeasure measure : kXlaMeasures) {
      double& total = estimate.cost[measure];
      total = measure == kIndex ? std::max(total, share[measure]) : total + share[measure];
    }
  }
  return estimate;
}

bool UsesXlaEmitters(const Instruction& fusion) {
  return fusion.op() == Op::kFusion && fusion.text(Attr::kKind) != "kCustom";
}

std::vector<Computation*> UnfusedComputations(const Module& module) {
  absl::flat_hash_set<const Computation*> bodies;
  for (const Computation* computation : module.computations()) {
    for (const Instruction* instruction : computation->instructions()) {
      if (instruction->op() == Op::kFusion) bodies.insert(instruction->callee(Attr::kCalls));
    }
  }
  std::vector<Computation*> computations = module.CalleesFirst();
  std::erase_if(computations, [&](Computation* each) { return bodies.contains(each); });
  return computations;
}

}  // namespace hlokit
