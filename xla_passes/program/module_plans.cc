#include "xla_passes/program/module_plans.h"

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "hlo/analysis/roles.h"
#include "hlo/analysis/trip_count.h"
#include "support/parallel.h"
#include "support/progress.h"
#include "support/status_macros.h"
#include "xla_passes/kernel_builder/planner.h"
#include "xla_passes/kernel_builder/sharing.h"
#include "xla_passes/kernel_ir/checker.h"

namespace hlokit {
namespace {

// Planning a small fusion takes less time than starting a thread.
constexpr int kPlansPerThread = 16;

// Collects located lines. A dump can hold one op a thousand times, so equal causes share a line.
class Refusals {
 public:
  explicit Refusals(std::string_view file) : file_(file) {}

  void Add(const absl::Status& status) {
    for (const std::string_view line : absl::StrSplit(status.message(), '\n', absl::SkipEmpty())) {
      const auto [place, is_new] = place_of_.try_emplace(CauseOf(line), lines_.size());
      if (is_new) {
        lines_.push_back({.text = std::string(line)});
      } else {
        ++lines_[place->second].repeats;
      }
    }
  }

  void Add(const Instruction& instruction, std::string_view cause) {
    Add(instruction.Error(absl::StatusCode::kUnimplemented, cause));
  }

  absl::Status ToStatus() const {
    if (lines_.empty()) return absl::OkStatus();
    return Unimplemented(absl::StrJoin(lines_, "\n", [](std::string* out, const Line& line) {
      absl::StrAppend(out, line.text);
      if (line.repeats > 0) absl::StrAppend(out, " (and ", line.repeats, " more like it)");
    }));
  }

 private:
  struct Line {
    std::string text;
    int repeats = 0;
  };

  // The line without its place, and without the instruction's name, which the planner quotes.
  std::string CauseOf(std::string_view line) const {
    std::string cause(absl::StripPrefix(line, file_));
    cause.erase(0, cause.find_first_not_of(":0123456789"));
    const size_t open = cause.find(" '");
    const size_t close = cause.find("': ");
    if (open < close && close != std::string::npos) cause.erase(open, close - open);
    return cause;
  }

  std::string_view file_;
  std::vector<Line> lines_;
  absl::flat_hash_map<std::string, size_t> place_of_;
};

bool HasKnownSize(const Shape& shape) {
  const auto is_opaque = [](const Shape* leaf) { return leaf->type() == ElementType::kOpaque; };
  return !shape.is_unbounded() && std::ranges::none_of(shape.leaves(), is_opaque);
}

std::string Describe(const Instruction& call) {
  const std::string_view name = ExternalName(call);
  if (RoleOf(call) == Role::kLibraryCall) return absl::StrCat("the vendor library call ", name);
  if (call.op() == Op::kCustomCall) return absl::StrCat("the custom call ", name);
  if (HasTrait(call.op(), Trait::kCollective)) return absl::StrCat(name, " over several devices");
  const std::string& complaint = call.unmodelled()->complaint;
  return absl::StrCat(name, ", which ",
                      complaint.empty() ? "needs another device or the host" : complaint);
}

// Fills `sequences`, and returns the instructions to plan, in an order that depends on no address.
std::vector<const Instruction*> Survey(const Module& module, const ProgramOptions& options,
                                       ModulePlans& result, Refusals& refusals) {
  std::vector<const Instruction*> to_plan;
  std::vector<const Computation*> pending = {module.entry()};
  for (size_t i = 0; i < pending.size(); ++i) {
    const auto [sequence, is_new] = result.sequences.try_emplace(pending[i]);
    if (!is_new) continue;
    const std::vector<bool> needed = pending[i]->LiveInstructions();
    for (const Instruction* instruction : pending[i]->instructions()) {
      if (!needed[instruction->index()]) continue;
      sequence->second.push_back(instruction);
      const Role role = RoleOf(*instruction);
      if (role == Role::kKernels) {
        to_plan.push_back(instruction);
      } else if (const auto trips =
                     role == Role::kWhile ? TripCountOf(*instruction) : std::nullopt) {
        result.trips.emplace(instruction, *trips);
        pending.push_back(instruction->callee(Attr::kBody));
      } else if (RunsCallees(role)) {
        for (const Computation* callee : instruction->callees()) pending.push_back(callee);
      } else if ((role == Role::kLibraryCall || role == Role::kRuntimeCall) &&
                 !options.allow_library_calls) {
        refusals.Add(*instruction, absl::StrCat("cannot run ", Describe(*instruction),
                                                "; --compile_only compiles everything around it"));
      } else if (role == Role::kParameter && !HasKnownSize(instruction->shape())) {
        refusals.Add(*instruction, "cannot compile a parameter of unknown size");
      }
    }
  }
  return to_plan;
}

}  // namespace

absl::StatusOr<FusionPlan> PlanAndCheck(const Instruction& instruction,
                                        const PlanOptions& options) {
  HLOKIT_ASSIGN_OR_RETURN(FusionPlan plan, PlanFusion(instruction, options));
  HLOKIT_RETURN_IF_ERROR(CheckPlan(plan, options).status());
  return plan;
}

absl::StatusOr<ModulePlans> PlanModule(const Module& module, const ProgramOptions& options) {
  ModulePlans result;
  Refusals refusals(module.file());
  const std::vector<const Instruction*> to_plan = Survey(module, options, result, refusals);

  const int count = static_cast<int>(to_plan.size());
  std::vector<absl::StatusOr<FusionPlan>> plans(count);
  Progress progress(options.terminal, "planning fusions", count);
  ForEachInParallel(count, std::min(options.jobs, count / kPlansPerThread), [&](int64_t i) {
    const TraceSpan span(options.trace, "fusion", to_plan[i]->name());
    plans[i] = PlanAndCheck(*to_plan[i], options.plan);
    progress.Advance();
  });

  for (const absl::StatusOr<FusionPlan>& plan : plans) {
    if (absl::IsUnimplemented(plan.status())) refusals.Add(plan.status());
  }
  HLOKIT_RETURN_IF_ERROR(refusals.ToStatus());
  for (int i = 0; i < count; ++i) {
    HLOKIT_RETURN_IF_ERROR(plans[i].status());
    result.plans.push_back(*std::move(plans[i]));
    result.plan_of.emplace(to_plan[i], i);
  }
  ShareKernels(result.plans);
  return result;
}

}  // namespace hlokit
