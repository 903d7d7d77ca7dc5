#include "xla_passes/simplify/inline_calls.h"

#include <algorithm>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "hlo/analysis/side_effects.h"
#include "xla_passes/common/sweep.h"
#include "xla_passes/simplify/splice.h"

namespace hlokit {
namespace {

// Frontend attributes that give the call as a whole a meaning.
constexpr std::string_view kKeepMarkers[] = {"_xla_compute_type", "_xla_stream_annotation"};

// Shardy finds the body of a `shard_map` again by this name.
constexpr std::string_view kShardyScope = "xla.sdy.manual_computation_body";

bool MayInline(const Instruction& instruction) {
  const auto is_marked = [&](std::string_view marker) {
    return absl::StrContains(instruction.text(Attr::kFrontendAttributes), marker);
  };
  return instruction.op() == Op::kCall && IsPlain(instruction) &&
         (!is_marked("inlineable=") || is_marked("inlineable=\"true\"")) &&
         instruction.Find(Attr::kBackendConfig) == nullptr &&
         !absl::StrContains(instruction.callee(Attr::kToApply)->name(), kShardyScope) &&
         std::ranges::none_of(kKeepMarkers, is_marked);
}

class CallInliner {
 public:
  explicit CallInliner(Module& module) : module_(module), order_(SequencedComputations(module)) {
    callees_[module.entry()].has_other_uses = true;
    for (const Computation* computation : order_) FindCalls(*computation);
  }

  void Decide(const InlineBudget& budget, std::vector<Remark>& remarks) {
    int64_t remaining = budget.slack;
    for (const Computation* computation : order_) remaining += budget.factor * computation->size();
    for (const Computation* computation : order_) {
      const int64_t size = ExpandedSize(*computation);
      Callee& callee = callees_[computation];
      callee.size = size;
      if (callee.calls == 0) continue;
      const int64_t growth = size * (callee.calls - (callee.has_other_uses ? 0 : 1));
      const bool is_legal = CanSplice(*computation);
      callee.is_inlined = is_legal && growth <= remaining;
      remarks.push_back(Remark::Of(
          callee.is_inlined ? Remark::Kind::kInline : Remark::Kind::kKeepCall, computation->name(),
          !is_legal           ? "it has attributes that inlining would lose"
          : callee.is_inlined ? "within budget"
                              : "over budget",
          {{"calls", callee.calls}, {"growth", growth}, {"remaining", remaining}}));
      if (callee.is_inlined) remaining -= growth;
    }
  }

  // Only computations that survive are rewritten, so no instruction is copied twice on its way up.
  bool Expand() {
    SideEffects effects(module_);
    bool changed = false;
    for (Computation* computation : order_) {
      const Callee& callee = callees_.at(computation);
      if (callee.is_inlined && !callee.has_other_uses) continue;
      changed |= ExpandCallsIn(*computation, effects);
    }
    return module_.RemoveDeadComputations() > 0 || changed;
  }

 private:
  struct Callee {
    int64_t calls = 0;
    bool has_other_uses = false;
    bool is_inlined = false;
    // With its own calls inlined.
    int64_t size = 0;
  };

  void FindCalls(const Computation& computation) {
    const std::vector<bool> pinned = PinnedInstructions(computation);
    for (const Instruction* instruction : computation.instructions()) {
      if (MayInline(*instruction) && !pinned[instruction->index()]) {
        candidates_.insert(instruction);
        ++callees_[instruction->callee(Attr::kToApply)].calls;
        continue;
      }
      for (const Computation* used : instruction->callees()) callees_[used].has_other_uses = true;
    }
  }

  bool Expands(const Instruction& instruction) const {
    return instruction.op() == Op::kCall && candidates_.contains(&instruction) &&
           callees_.at(instruction.callee(Attr::kToApply)).is_inlined;
  }

  int64_t ExpandedSize(const Computation& computation) const {
    int64_t size = computation.size();
    for (const Instruction* instruction : computation.instructions()) {
      if (Expands(*instruction)) size += callees_.at(instruction->callee(Attr::kToApply)).size;
    }
    return size;
  }

  bool ExpandCallsIn(Computation& computation, SideEffects& effects) {
    const auto expands = [this](const Instruction& call) { return Expands(call); };
    return Sweep(computation, effects, [&](Instruction& call) -> Instruction* {
      const bool is_expanded = Expands(call);
      // The sweep may delete it, and a new call could then have its address.
      candidates_.erase(&call);
      if (!is_expanded) return nullptr;
      return Splice(call, *call.callee(Attr::kToApply), call.operands(), expands);
    });
  }

  Module& module_;
  const std::vector<Computation*> order_;
  absl::flat_hash_map<const Computation*, Callee> callees_;
  absl::flat_hash_set<const Instruction*> candidates_;
};

}  // namespace

bool InlineCalls(Module& module, std::vector<Remark>& remarks, const InlineBudget& budget) {
  CallInliner inliner(module);
  inliner.Decide(budget, remarks);
  return inliner.Expand();
}

}  // namespace hlokit
