#include "xla_passes/hoisting/hoist_invariants.h"

#include <algorithm>
#include <memory>
#include <span>
#include <utility>

#include "hlo/analysis/flops.h"
#include "support/status_macros.h"
#include "xla_passes/hoisting/invariants.h"
#include "xla_passes/remat/plan_search.h"
#include "xla_passes/simplify/cse.h"

namespace hlokit {
namespace {

// Each round moves invariants out of one level of loops.
constexpr int kMaxRounds = 8;
constexpr int64_t kGrowthDivisor = 20;

// The most that the module may need after hoisting, when there is no memory limit.
absl::StatusOr<MemoryProfile> Ceiling(const Module& module, const Module* unguarded,
                                      const RematOptions& options) {
  HLOKIT_ASSIGN_OR_RETURN(MemoryProfile ceiling, options.measure(module.Clone()));
  if (unguarded == nullptr) return ceiling;
  HLOKIT_ASSIGN_OR_RETURN(const MemoryProfile plain, MeasurePlainCse(*unguarded, options));
  for (const auto figure : {&MemoryProfile::peak_bytes, &MemoryProfile::temp_bytes}) {
    ceiling.*figure +=
        std::clamp<int64_t>(plain.*figure - ceiling.*figure, 0, ceiling.*figure / kGrowthDivisor);
  }
  return ceiling;
}

void HoistAndMerge(std::span<const Invariant> invariants, Module& module) {
  Hoist(invariants, module);
  EliminateCommonSubexpressions(module);
}

}  // namespace

bool HoistSmallFolds(Module& module, std::vector<Remark>& remarks) {
  for (int round = 0; round < kMaxRounds; ++round) {
    const std::vector<Invariant> invariants = FindInvariants(module, InvariantKind::kSmallFold);
    if (invariants.empty()) return round > 0;
    for (const Invariant& invariant : invariants) {
      remarks.push_back(Remark::Of(Remark::Kind::kHoist, InstructionOf(invariant, module).name(),
                                   "each trip computes the same, and it is small",
                                   {{"bytes", invariant.bytes}}));
    }
    Hoist(invariants, module);
  }
  return true;
}

absl::StatusOr<bool> HoistInvariants(Module& module, const Module* unguarded,
                                     const RematOptions& options, std::vector<Remark>& remarks) {
  MemoryProfile ceiling;
  for (int round = 0; round < kMaxRounds; ++round) {
    const std::vector<Invariant> invariants = FindInvariants(module);
    if (round == 0 && !invariants.empty() && !options.memory_limit) {
      HLOKIT_ASSIGN_OR_RETURN(ceiling, Ceiling(module, unguarded, options));
    }
    size_t fits = 0;
    size_t fails = invariants.size() + 1;
    for (size_t count = invariants.size(); count > fits; count = (fits + fails) / 2) {
      std::unique_ptr<Module> trial = module.Clone();
      HoistAndMerge(std::span(invariants).first(count), *trial);
      HLOKIT_ASSIGN_OR_RETURN(const MemoryProfile profile, options.measure(std::move(trial)));
      const bool has_room =
          options.memory_limit ? profile.within_limit.ok() : NeedsNoMore(profile, ceiling);
      (has_room ? fits : fails) = count;
      // With no room to spare, looking for a few invariants that are free is not worth the time.
      if (!options.memory_limit && unguarded == nullptr) break;
    }
    // The first round has reported the invariants that stay.
    const size_t reported = round == 0 ? invariants.size() : fits;
    if (reported == 0) return round > 0;
    const Flops flops(module);
    for (size_t i = 0; i < reported; ++i) {
      const Instruction& value = InstructionOf(invariants[i], module);
      remarks.push_back(
          Remark::Of(i < fits ? Remark::Kind::kHoist : Remark::Kind::kRepeat, value.name(),
                     i < fits ? "each trip computes the same, and there is room for it"
                              : "hoisting it would raise the peak",
                     {{"bytes", invariants[i].bytes}, {"flops", flops.Of(value)}}));
    }
    if (fits == 0) return false;
    HoistAndMerge(std::span(invariants).first(fits), module);
  }
  return true;
}

}  // namespace hlokit
