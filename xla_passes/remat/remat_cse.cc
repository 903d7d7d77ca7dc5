#include "xla_passes/remat/remat_cse.h"

#include <algorithm>
#include <map>
#include <span>
#include <string>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "support/status_macros.h"
#include "xla_passes/remat/choice.h"
#include "xla_passes/remat/guard.h"
#include "xla_passes/remat/hoisting.h"
#include "xla_passes/simplify/cse.h"
#include "xla_passes/simplify/sweep.h"

namespace hlokit {
namespace {

// A round may find more to do in the outcome of the last: an outer loop, or room under the limit.
constexpr int kMaxRounds = 8;
// Without a limit, hoisting may raise the peak by one part in this many, up to plain CSE's.
constexpr int64_t kHoistingDivisor = 20;

bool ForwardTupleElements(Module& module) {
  SideEffects effects(module);
  bool changed = false;
  for (Computation* computation : SequencedComputations(module)) {
    changed |= Sweep(*computation, effects, ForwardTupleElement);
  }
  if (changed) module.RemoveDeadComputations();
  return changed;
}

bool HasLoop(const Module& module) {
  return std::ranges::any_of(module.computations(), [](const Computation* computation) {
    return std::ranges::count(computation->instructions(), Op::kWhile, &Instruction::op) > 0;
  });
}

// Over all rounds.
class Report {
 public:
  // What the first round kept is kept again in each later one, until one merges it.
  void AddVerdicts(std::vector<Remark> verdicts, bool is_first) {
    if (!is_first) {
      std::erase_if(verdicts, [](const Remark& remark) { return remark.decision != "merge"; });
      absl::flat_hash_set<std::string_view> merged;
      for (const Remark& remark : verdicts) merged.insert(remark.subject);
      std::erase_if(remarks_, [&](const Remark& remark) {
        return remark.decision == "recompute" && merged.contains(remark.subject);
      });
    }
    std::ranges::move(verdicts, std::back_inserter(remarks_));
  }

  void Add(Remark remark) { remarks_.push_back(std::move(remark)); }

  void MoveTo(const Module& module, std::vector<Remark>& remarks) && {
    if (remarks_.empty()) return;
    Remark total{.decision = "total", .subject = module.name(), .reason = "remat-cse"};
    for (const auto& [decision, name] :
         {std::pair("recompute", "recomputed"), {"merge", "merged"}}) {
      std::map<std::string, double> sums = {{"bytes", 0}, {"flops", 0}, {"values", 0}};
      for (const Remark& remark : remarks_) {
        if (remark.decision != decision) continue;
        ++sums["values"];
        for (const auto& [unit, number] : remark.numbers) sums[unit] += number;
      }
      for (const auto& [unit, sum] : sums)
        total.numbers.emplace_back(absl::StrCat(name, "_", unit), sum);
    }
    std::ranges::move(remarks_, std::back_inserter(remarks));
    remarks.push_back(std::move(total));
  }

 private:
  std::vector<Remark> remarks_;
};

// How many of the invariants there is room for. `unguarded` is the module before the guard.
absl::StatusOr<size_t> CountAffordable(std::span<const Invariant> invariants, const Module& module,
                                       const Module& unguarded, const RematOptions& options) {
  MemoryProfile most;
  if (!options.memory_limit) {
    HLOKIT_ASSIGN_OR_RETURN(most, options.measure(module.Clone()));
  }
  if (!options.memory_limit && &unguarded != &module) {
    HLOKIT_ASSIGN_OR_RETURN(const MemoryProfile plain, MeasurePlainCse(unguarded, options));
    for (const auto figure : {&MemoryProfile::peak_bytes, &MemoryProfile::temp_bytes}) {
      most.*figure +=
          std::clamp<int64_t>(plain.*figure - most.*figure, 0, most.*figure / kHoistingDivisor);
    }
  }
  size_t fits = 0;
  size_t fails = invariants.size() + 1;
  for (size_t count = invariants.size(); count > fits; count = (fits + fails) / 2) {
    std::unique_ptr<Module> trial = module.Clone();
    Hoist(invariants.first(count), *trial);
    EliminateCommonSubexpressions(*trial);
    HLOKIT_ASSIGN_OR_RETURN(const MemoryProfile profile, options.measure(std::move(trial)));
    const bool has_room =
        options.memory_limit ? profile.within_limit.ok() : NeedsNoMore(profile, most);
    (has_room ? fits : fails) = count;
    // With no room to spare, looking for a few that are free is not worth the time.
    if (!options.memory_limit && &unguarded == &module) break;
  }
  return fits;
}

absl::StatusOr<bool> HoistWhereThereIsRoom(Module& module, const Module& unguarded,
                                           const RematOptions& options, bool is_first,
                                           Report& report) {
  const std::vector<Invariant> invariants = FindInvariants(module);
  if (invariants.empty()) return false;
  HLOKIT_ASSIGN_OR_RETURN(const size_t count,
                          CountAffordable(invariants, module, unguarded, options));
  const Flops flops(module);
  for (size_t i = 0; i < (is_first ? invariants.size() : count); ++i) {
    const Instruction& value = InstructionOf(invariants[i], module);
    report.Add({.decision = i < count ? "hoist" : "repeat",
                .subject = value.name(),
                .reason = i < count ? "each trip computes the same, and there is room for it"
                                    : "hoisting it would raise the peak",
                .numbers = {{"bytes", invariants[i].bytes}, {"flops", flops.Of(value)}}});
  }
  if (count == 0) return false;
  Hoist(std::span(invariants).first(count), module);
  return true;
}

}  // namespace

absl::StatusOr<bool> MergeKeepingRecomputation(Module& module, const RematOptions& options,
                                               std::vector<Remark>& remarks) {
  bool changed = ForwardTupleElements(module);
  Report report;
  bool is_settled = false;
  for (int round = 0; !is_settled && round < kMaxRounds; ++round) {
    const CseGuard guard(module);
    HLOKIT_ASSIGN_OR_RETURN(const Choice choice, Choose(guard, module, options));
    report.AddVerdicts(guard.Explain(choice.ruling), round == 0);
    if (choice.remark && round == 0) report.Add(*choice.remark);

    const bool keeps = std::ranges::count(choice.ruling.kept, true) > 0;
    const std::unique_ptr<Module> unguarded = keeps && HasLoop(module) ? module.Clone() : nullptr;
    const bool rewritten = guard.Apply(choice.ruling, module);
    HLOKIT_ASSIGN_OR_RETURN(const bool hoisted,
                            HoistWhereThereIsRoom(module, unguarded ? *unguarded : module, options,
                                                  round == 0, report));
    changed |= rewritten || hoisted;
    is_settled = !hoisted && !(rewritten && keeps);
  }
  if (!is_settled) {
    changed |= EliminateCommonSubexpressions(module);
    report.Add({"stop", module.name(), "remat-cse reached its limit", {{"rounds", kMaxRounds}}});
  }
  std::move(report).MoveTo(module, remarks);
  return changed;
}

std::vector<EndangeredRecomputation> FindEndangeredRecomputation(const Module& module) {
  const CseGuard guard(module);
  const Ruling guarded = guard.Decide({.shares_across_marks = true, .keeps_unmarked = true});
  std::vector<EndangeredRecomputation> findings;
  for (size_t i = 0; i < guard.sites().size(); ++i) {
    const CseGuard::Site& site = guard.sites()[i];
    const Verdicts& kept = guarded.verdicts[i];
    const Verdicts merged = JudgeAsPlainCse(site.recomputation);
    EndangeredRecomputation finding{site.computation, {}, kept.peak_bytes, merged.peak_bytes};
    for (size_t d = 0; d < kept.each.size(); ++d) {
      if (!kept.each[d].keeps() || merged.each[d].keeps()) continue;
      finding.instructions.push_back(
          site.computation->instructions()[site.recomputation.duplicates[d].index]);
    }
    if (!finding.instructions.empty() && finding.peak_bytes < finding.merged_peak_bytes) {
      findings.push_back(std::move(finding));
    }
  }
  return findings;
}

}  // namespace hlokit
