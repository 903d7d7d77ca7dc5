#include "xla_passes/remat/choice.h"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "support/status_macros.h"
#include "xla_passes/simplify/cse.h"

namespace hlokit {
namespace {

constexpr int64_t kEndlessSlack = int64_t{1} << 60;
// Each halves the slack in question, and is measured only if it changes the ruling.
constexpr int kMaxTurnsOfDial = 12;

class Chooser {
 public:
  Chooser(const CseGuard& guard, const Module& module, const RematOptions& options)
      : guard_(guard), module_(module), options_(options) {}

  absl::StatusOr<Choice> Run() {
    HLOKIT_ASSIGN_OR_RETURN(Ruling ruling, options_.memory_limit ? WithinLimit() : Unlimited());
    Choice choice{.ruling = std::move(ruling)};
    if (const auto found = profiles_.find(choice.ruling.kept); found != profiles_.end()) {
      const MemoryProfile& profile = found->second;
      HLOKIT_ASSIGN_OR_RETURN(const MemoryProfile* plain, PlainProfile());
      choice.remark = {.decision = "memory",
                       .subject = module_.name(),
                       .reason = profile.is_planned ? "as planned" : "estimated",
                       .numbers = {{"peak_bytes", profile.peak_bytes},
                                   {"temp_bytes", profile.temp_bytes},
                                   {"plain_cse_peak_bytes", plain->peak_bytes},
                                   {"plain_cse_temp_bytes", plain->temp_bytes}}};
    }
    return choice;
  }

 private:
  absl::StatusOr<const MemoryProfile*> ProfileOf(const Ruling& ruling) {
    auto found = profiles_.find(ruling.kept);
    if (found == profiles_.end()) {
      std::unique_ptr<Module> trial = module_.Clone();
      guard_.Apply(ruling, *trial);
      HLOKIT_ASSIGN_OR_RETURN(MemoryProfile profile, options_.measure(std::move(trial)));
      found = profiles_.emplace(ruling.kept, std::move(profile)).first;
    }
    return &found->second;
  }

  absl::StatusOr<const MemoryProfile*> PlainProfile() {
    if (const Ruling marks = guard_.Decide({}); std::ranges::count(marks.kept, true) == 0) {
      return ProfileOf(marks);
    }
    if (!plain_) {
      HLOKIT_ASSIGN_OR_RETURN(plain_, MeasurePlainCse(module_, options_));
    }
    return &*plain_;
  }

  // Whether it needs no more than honouring the marks does, or than plain CSE.
  absl::StatusOr<bool> DoesNoHarm(const Ruling& ruling, const Ruling& marks) {
    if (ruling.kept == marks.kept) return true;
    HLOKIT_ASSIGN_OR_RETURN(const MemoryProfile* profile, ProfileOf(ruling));
    HLOKIT_ASSIGN_OR_RETURN(const MemoryProfile* plain, PlainProfile());
    if (NeedsNoMore(*profile, *plain)) return true;
    HLOKIT_ASSIGN_OR_RETURN(const MemoryProfile* marked, ProfileOf(marks));
    return NeedsNoMore(*profile, *marked);
  }

  // The model cannot tell what fusion will store, so the room that it sees may not be there.
  absl::StatusOr<Ruling> KeepingUnmarked() {
    Policy policy = {.shares_across_marks = true, .keeps_unmarked = true};
    Ruling eager = guard_.Decide(policy);
    if (std::ranges::count(eager.kept, true) == 0) return eager;
    policy.keeps_blocks = true;
    Ruling cautious = guard_.Decide(policy);
    if (cautious.kept == eager.kept) return eager;
    HLOKIT_ASSIGN_OR_RETURN(const MemoryProfile* merging, ProfileOf(eager));
    HLOKIT_ASSIGN_OR_RETURN(const MemoryProfile* keeping, ProfileOf(cautious));
    const bool peak_holds =
        merging->peak_bytes - keeping->peak_bytes <= keeping->peak_bytes / kTolerance;
    return peak_holds ? std::move(eager) : std::move(cautious);
  }

  absl::StatusOr<Ruling> Unlimited() {
    Ruling marks = guard_.Decide({});
    Ruling sharing = guard_.Decide({.shares_across_marks = true});
    HLOKIT_ASSIGN_OR_RETURN(Ruling saving, KeepingUnmarked());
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

  Ruling WithSlack(int64_t slack) const {
    return guard_.Decide({.shares_across_marks = true, .keeps_unmarked = true, .slack = slack});
  }

  absl::StatusOr<bool> Fits(const Ruling& ruling) {
    HLOKIT_ASSIGN_OR_RETURN(const MemoryProfile* profile, ProfileOf(ruling));
    return profile->within_limit.ok();
  }

  absl::StatusOr<Ruling> WithinLimit() {
    Ruling all = WithSlack(kEndlessSlack);
    HLOKIT_ASSIGN_OR_RETURN(const bool all_fits, Fits(all));
    if (all_fits) return all;
    Ruling best = WithSlack(0);
    HLOKIT_ASSIGN_OR_RETURN(const bool least_fits, Fits(best));
    if (!least_fits) return LastResort();

    int64_t fits = 0;
    int64_t fails = 0;
    for (size_t i = 0; i < all.verdicts.size(); ++i) {
      fails = std::max(fails, all.verdicts[i].peak_bytes - best.verdicts[i].peak_bytes);
    }
    for (int turn = 0; turn < kMaxTurnsOfDial && fails - fits > 1; ++turn) {
      const int64_t slack = fits + (fails - fits) / 2;
      Ruling ruling = WithSlack(slack);
      HLOKIT_ASSIGN_OR_RETURN(const bool has_room, Fits(ruling));
      (has_room ? fits : fails) = slack;
      if (has_room) best = std::move(ruling);
    }
    return best;
  }

  // The model is not exact, so what is chosen without a limit may need less than no slack does.
  absl::StatusOr<Ruling> LastResort() {
    HLOKIT_ASSIGN_OR_RETURN(Ruling ruling, Unlimited());
    HLOKIT_ASSIGN_OR_RETURN(const bool has_room, Fits(ruling));
    if (has_room) return ruling;
    const auto& [kept, least] = *std::ranges::min_element(
        profiles_, {}, [](const auto& entry) { return entry.second.temp_bytes; });
    if (profiles_.size() == 1) return least.within_limit;
    return absl::ResourceExhaustedError(
        absl::StrCat(least.within_limit.message(), "; that is the best found, with ",
                     std::ranges::count(kept, true), " values recomputed"));
  }

  const CseGuard& guard_;
  const Module& module_;
  const RematOptions& options_;
  // By Ruling::kept.
  std::map<std::vector<bool>, MemoryProfile> profiles_;
  std::optional<MemoryProfile> plain_;
};

}  // namespace

absl::StatusOr<Choice> Choose(const CseGuard& guard, const Module& module,
                              const RematOptions& options) {
  return Chooser(guard, module, options).Run();
}

absl::StatusOr<MemoryProfile> MeasurePlainCse(const Module& module, const RematOptions& options) {
  std::unique_ptr<Module> trial = module.Clone();
  EliminateCommonSubexpressions(*trial);
  return options.measure(std::move(trial));
}

bool NeedsNoMore(const MemoryProfile& a, const MemoryProfile& b) {
  return a.peak_bytes <= b.peak_bytes && a.temp_bytes <= b.temp_bytes;
}

}  // namespace hlokit
