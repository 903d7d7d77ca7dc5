#include "xla_passes/remat/guard.h"

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/log/log.h"
#include "xla_passes/remat/barriers.h"
#include "xla_passes/simplify/cse.h"
#include "xla_passes/simplify/sweep.h"

namespace hlokit {
namespace {

constexpr int64_t kLeastSavingDivisor = 10;

std::string_view Describe(Reason reason) {
  switch (reason) {
    case Reason::kMarked:
      return "it is marked as recomputation";
    case Reason::kOffloaded:
      return "it waits on the host";
    case Reason::kSavesMemory:
      return "storing it would cost memory at or near the peak";
    case Reason::kNotRecomputation:
      return "nothing waits between the two";
    case Reason::kShared:
      return "several contractions share it";
    case Reason::kSavesTooLittle:
      return "recomputing saves too little here";
    case Reason::kPeakHolds:
      return "there is room for it";
    case Reason::kUnneeded:
      return "its readers are merged";
  }
  LOG(FATAL) << "not a reason";
}

// Whether plain CSE comes to the same, and without a change of order.
bool IsPlainCse(const Recomputation& found, const Verdicts& verdicts) {
  for (size_t d = 0; d < verdicts.each.size(); ++d) {
    const Verdict& verdict = verdicts.each[d];
    if (verdict.keeps() ||
        (verdict.target != kNoInstruction &&
         found.values[verdict.target].kin != found.values[found.duplicates[d].index].kin)) {
      return false;
    }
  }
  return true;
}

}  // namespace

CseGuard::CseGuard(const Module& module) : flops_(module) {
  SideEffects effects(module);
  const Equivalence equivalence(module);
  const std::vector<Computation*> sequenced = SequencedComputations(module);
  const absl::flat_hash_set<const Computation*> runs(sequenced.begin(), sequenced.end());
  for (int place = 0; place < std::ssize(module.computations()); ++place) {
    const Computation* computation = module.computations()[place];
    if (!runs.contains(computation)) continue;
    if (auto found =
            FindRecomputation(*computation, NumberValues(*computation, equivalence, effects))) {
      sites_.push_back({computation, place, *std::move(found)});
    }
  }
}

Ruling CseGuard::Decide(const Policy& policy) const {
  Ruling ruling;
  int64_t highest_peak = 0;
  for (const Site& site : sites_) {
    ruling.verdicts.push_back(Judge(*site.computation, site.recomputation, flops_, policy));
    highest_peak = std::max(highest_peak, ruling.verdicts.back().peak_bytes);
  }
  for (size_t i = 0; i < sites_.size(); ++i) {
    Verdicts& verdicts = ruling.verdicts[i];
    if (!policy.slack &&
        std::ranges::count(verdicts.each, Reason::kSavesMemory, &Verdict::reason) > 0) {
      Verdicts merged = Judge(*sites_[i].computation, sites_[i].recomputation, flops_,
                              {.shares_across_marks = policy.shares_across_marks});
      const int64_t saving = merged.peak_bytes - verdicts.peak_bytes;
      if (saving <= highest_peak / kLeastSavingDivisor) verdicts = std::move(merged);
    }
    for (const Verdict& verdict : verdicts.each) ruling.kept.push_back(verdict.keeps());
  }
  return ruling;
}

bool CseGuard::Apply(const Ruling& ruling, Module& module) const {
  bool changed = false;
  for (size_t i = 0; i < sites_.size(); ++i) {
    const Recomputation& found = sites_[i].recomputation;
    if (IsPlainCse(found, ruling.verdicts[i])) continue;
    changed |= CarryOut(found, ruling.verdicts[i], *module.computations()[sites_[i].place]);
  }
  if (changed) {
    // Dead duplicates must not be what live ones merge into.
    SideEffects effects(module);
    for (const Site& site : sites_) RemoveDeadCode(*module.computations()[site.place], effects);
    module.RemoveDeadComputations();
  }
  return EliminateCommonSubexpressions(module) || changed;
}

std::vector<Remark> CseGuard::Explain(const Ruling& ruling) const {
  std::vector<Remark> remarks;
  for (size_t i = 0; i < sites_.size(); ++i) {
    const Recomputation& found = sites_[i].recomputation;
    for (size_t d = 0; d < found.duplicates.size(); ++d) {
      const int index = found.duplicates[d].index;
      const Instruction& instruction = *sites_[i].computation->instructions()[index];
      const Verdict& verdict = ruling.verdicts[i].each[d];
      remarks.push_back(
          {.decision = verdict.keeps() ? "recompute" : "merge",
           .subject = instruction.name(),
           .reason = std::string(Describe(verdict.reason)),
           .numbers = {{"bytes", BytesOf(found, index)}, {"flops", flops_.Of(instruction)}}});
      if (verdict.reason == Reason::kOffloaded) remarks.back().decision = "reload";
    }
  }
  return remarks;
}

}  // namespace hlokit
