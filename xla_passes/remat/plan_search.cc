#include "xla_passes/remat/plan_search.h"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "support/byte_size.h"
#include "support/status_macros.h"
#include "xla_passes/simplify/cse.h"

namespace hlokit {
namespace {

constexpr int64_t kEndlessRise = int64_t{1} << 60;
// Each step halves the range of the allowed rise, and needs an estimate only if it changes the
// plan.
constexpr int kMaxBisections = 12;

// An estimate is not exact, so a rise that is too small for it to tell does not count.
bool IsAboutAsGood(const MemoryProfile& profile, const MemoryProfile& other) {
  if (profile.is_planned) return NeedsNoMore(profile, other);
  return profile.peak_bytes <= AddBytes(other.peak_bytes, other.peak_bytes / kToleranceDivisor);
}

class PlanSearch {
 public:
  PlanSearch(const MergePlanner& planner, const Module& module, const RematOptions& options)
      : planner_(planner), module_(module), options_(options) {}

  absl::StatusOr<ChosenPlan> Run() {
    HLOKIT_ASSIGN_OR_RETURN(MergePlan plan, options_.memory_limit ? WithinLimit() : Unlimited());
    ChosenPlan chosen{.plan = std::move(plan)};
    if (const auto found = profiles_.find(chosen.plan.kept); found != profiles_.end()) {
      const MemoryProfile& profile = found->second;
      HLOKIT_ASSIGN_OR_RETURN(const MemoryProfile* plain, PlainProfile());
      chosen.remark = Remark::Of(Remark::Kind::kMemory, module_.name(),
                                 profile.is_planned ? "as planned" : "estimated",
                                 {{"peak_bytes", profile.peak_bytes},
                                  {"temp_bytes", profile.temp_bytes},
                                  {"plain_cse_peak_bytes", plain->peak_bytes},
                                  {"plain_cse_temp_bytes", plain->temp_bytes}});
    }
    return chosen;
  }

 private:
  absl::StatusOr<const MemoryProfile*> ProfileOf(const MergePlan& plan) {
    auto found = profiles_.find(plan.kept);
    if (found == profiles_.end()) {
      std::unique_ptr<Module> trial = module_.Clone();
      planner_.Apply(plan, *trial);
      HLOKIT_ASSIGN_OR_RETURN(MemoryProfile profile, options_.measure(std::move(trial)));
      found = profiles_.emplace(plan.kept, std::move(profile)).first;
    }
    return &found->second;
  }

  absl::StatusOr<const MemoryProfile*> PlainProfile() {
    if (const MergePlan marks = planner_.Decide({}); std::ranges::count(marks.kept, true) == 0) {
      return ProfileOf(marks);
    }
    if (!plain_) {
      HLOKIT_ASSIGN_OR_RETURN(plain_, MeasurePlainCse(module_, options_));
    }
    return &*plain_;
  }

  // Whether the plan needs no more memory than plain CSE does, or than keeping only the marked
  // duplicates does.
  absl::StatusOr<bool> DoesNoHarm(const MergePlan& plan, const MergePlan& marks) {
    if (plan.kept == marks.kept) return true;
    HLOKIT_ASSIGN_OR_RETURN(const MemoryProfile* profile, ProfileOf(plan));
    HLOKIT_ASSIGN_OR_RETURN(const MemoryProfile* plain, PlainProfile());
    if (IsAboutAsGood(*profile, *plain)) return true;
    HLOKIT_ASSIGN_OR_RETURN(const MemoryProfile* marked, ProfileOf(marks));
    return IsAboutAsGood(*profile, *marked);
  }

  // The memory model cannot tell what fusion will store, so the room that it sees may not be there.
  // This compares merging within large regions with keeping them whole.
  absl::StatusOr<MergePlan> KeepingUnmarked() {
    MergePolicy policy = {.shares_across_marks = true, .keeps_unmarked = true};
    MergePlan eager = planner_.Decide(policy);
    if (std::ranges::count(eager.kept, true) == 0) return eager;
    policy.keeps_large_regions = true;
    MergePlan cautious = planner_.Decide(policy);
    if (cautious.kept == eager.kept) return eager;
    HLOKIT_ASSIGN_OR_RETURN(const MemoryProfile* merging, ProfileOf(eager));
    HLOKIT_ASSIGN_OR_RETURN(const MemoryProfile* keeping, ProfileOf(cautious));
    const bool peak_holds =
        merging->peak_bytes - keeping->peak_bytes <= keeping->peak_bytes / kToleranceDivisor;
    return peak_holds ? std::move(eager) : std::move(cautious);
  }

  absl::StatusOr<MergePlan> Unlimited() {
    MergePlan marks = planner_.Decide({});
    MergePlan sharing = planner_.Decide({.shares_across_marks = true});
    HLOKIT_ASSIGN_OR_RETURN(MergePlan saving, KeepingUnmarked());
    if (saving.kept != sharing.kept) {
      HLOKIT_ASSIGN_OR_RETURN(const MemoryProfile* with, ProfileOf(saving));
      HLOKIT_ASSIGN_OR_RETURN(const MemoryProfile* without, ProfileOf(sharing));
      if (with->peak_bytes < without->peak_bytes) {
        HLOKIT_ASSIGN_OR_RETURN(const bool is_harmless, DoesNoHarm(saving, marks));
        if (is_harmless) return saving;
      }
    }
    HLOKIT_ASSIGN_OR_RETURN(const bool is_harmless, DoesNoHarm(sharing, marks));
    return is_harmless ? std::move(sharing) : std::move(marks);
  }

  MergePlan WithRise(int64_t allowed_rise) const {
    return planner_.Decide(
        {.shares_across_marks = true, .keeps_unmarked = true, .allowed_rise = allowed_rise});
  }

  absl::StatusOr<bool> Fits(const MergePlan& plan) {
    HLOKIT_ASSIGN_OR_RETURN(const MemoryProfile* profile, ProfileOf(plan));
    return profile->within_limit.ok();
  }

  absl::StatusOr<MergePlan> WithinLimit() {
    MergePlan all = WithRise(kEndlessRise);
    HLOKIT_ASSIGN_OR_RETURN(const bool all_fits, Fits(all));
    if (all_fits) return all;
    MergePlan best = WithRise(0);
    HLOKIT_ASSIGN_OR_RETURN(const bool least_fits, Fits(best));
    if (!least_fits) return LastResort();

    int64_t fits = 0;
    int64_t fails = 0;
    for (size_t i = 0; i < all.decisions.size(); ++i) {
      fails = std::max(fails, all.decisions[i].peak_bytes - best.decisions[i].peak_bytes);
    }
    for (int step = 0; step < kMaxBisections && fails - fits > 1; ++step) {
      const int64_t allowed_rise = fits + (fails - fits) / 2;
      MergePlan plan = WithRise(allowed_rise);
      HLOKIT_ASSIGN_OR_RETURN(const bool has_room, Fits(plan));
      (has_room ? fits : fails) = allowed_rise;
      if (has_room) best = std::move(plan);
    }
    return best;
  }

  // The memory model is not exact, so the plan that is chosen without a limit may need less than
  // the plan that allows no rise.
  absl::StatusOr<MergePlan> LastResort() {
    HLOKIT_ASSIGN_OR_RETURN(MergePlan plan, Unlimited());
    HLOKIT_ASSIGN_OR_RETURN(const bool has_room, Fits(plan));
    if (has_room) return plan;
    const auto& [kept, least] = *std::ranges::min_element(
        profiles_, {}, [](const auto& entry) { return entry.second.temp_bytes; });
    if (profiles_.size() == 1) return least.within_limit;
    return Exhausted(least.within_limit.message(), "; that is the best found, with ",
                     std::ranges::count(kept, true), " values recomputed");
  }

  const MergePlanner& planner_;
  const Module& module_;
  const RematOptions& options_;
  // By MergePlan::kept.
  std::map<std::vector<bool>, MemoryProfile> profiles_;
  std::optional<MemoryProfile> plain_;
};

}  // namespace

absl::StatusOr<ChosenPlan> SearchForPlan(const MergePlanner& planner, const Module& module,
                                         const RematOptions& options) {
  return PlanSearch(planner, module, options).Run();
}

absl::StatusOr<MemoryProfile> MeasurePlainCse(const Module& module, const RematOptions& options) {
  std::unique_ptr<Module> trial = module.Clone();
  EliminateCommonSubexpressions(*trial);
  return options.measure(std::move(trial));
}

}  // namespace hlokit
