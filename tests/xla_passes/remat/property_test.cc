// What the guard promises, on random programs; and its tracker against plain counting.

#include <algorithm>
#include <numeric>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "catch2/catch_test_macros.hpp"
#include "hlo/data/random_stream.h"
#include "tests/random/random_module.h"
#include "tests/support/inputs.h"
#include "tests/xla_passes/remat/guard_check.h"
#include "tests/xla_passes/remat/random_step.h"
#include "tests/xla_passes/simplify/pass_check.h"
#include "xla_passes/memory/live_bytes_tracker.h"
#include "xla_passes/remat/merge_plan.h"

namespace hlokit {
namespace {

void GuardAlone(Module& module) { GuardOrFail(module); }

// Counts again from nothing: `stands_for` says which array each reader now reads.
int64_t PlainPeak(const Recomputation& found, const std::vector<int>& stands_for) {
  const MemoryModel& model = found.model;
  const int end = static_cast<int>(found.order.size());
  std::vector<int> last_read(model.arrays.size(), -1);
  for (size_t array = 0; array < last_read.size(); ++array) {
    if (model.arrays[array].is_result) last_read[stands_for[array]] = end;
  }
  std::vector<int64_t> live(end);
  for (int position = end - 1; position >= 0; --position) {
    const int i = found.order[position];
    bool is_needed = false;
    for (const int array : model.makes[i]) {
      is_needed |= last_read[array] >= 0;
      for (int at = position; at < last_read[array] && !model.arrays[array].is_given; ++at) {
        live[at] += model.arrays[array].bytes;
      }
    }
    if (!is_needed) continue;
    for (const int array : model.reads[i]) {
      last_read[stands_for[array]] = std::max(last_read[stands_for[array]], position);
    }
  }
  return std::ranges::max(live);
}

TEST_CASE("the tracker's peak is exact through merges and refusals") {
  int merges = 0;
  int refusals = 0;
  for (uint64_t seed = 0; seed < 40; ++seed) {
    const auto module = ParseOrFail(RandomStep(seed, {}));
    const MergePlanner guard(*module);
    if (guard.sites().empty()) continue;
    const Recomputation& found = guard.sites().front().recomputation;
    LiveBytesTracker tracker = TrackLiveBytes(found);
    std::vector<int> stands_for(found.model.arrays.size());
    std::iota(stands_for.begin(), stands_for.end(), 0);
    RandomStream random(seed);
    for (int step = 0; step < 30; ++step) {
      const Duplicate& duplicate = found.duplicates[random.Below(std::ssize(found.duplicates))];
      if (!tracker.IsComputed(duplicate.index) || !tracker.IsComputed(duplicate.previous)) continue;
      std::vector<int> merged = stands_for;
      std::ranges::replace(merged, found.model.makes[duplicate.index].front(),
                           found.model.makes[duplicate.previous].front());
      const int64_t limit = tracker.peak();
      const bool fits = PlainPeak(found, merged) <= limit;
      CAPTURE(seed, step);
      REQUIRE(tracker.TryMerge(duplicate.index, duplicate.previous, limit) == fits);
      if (fits) stands_for = merged;
      ++(fits ? merges : refusals);
      REQUIRE(tracker.peak() == PlainPeak(found, stands_for));
    }
  }
  CHECK(merges > 50);
  CHECK(refusals > 50);
}

TEST_CASE("results stay the same, and a second run changes nothing") {
  for (uint64_t seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    Checked(RandomStep(seed, {.has_marks = seed % 3 != 0}), GuardAlone);
    CheckPass(*random::RandomModule(seed, {random::Profile::kRewrites}), GuardAlone, seed);
  }
}

TEST_CASE("without marks, the planned peak is never above plain CSE's, and mostly below") {
  int lower = 0;
  for (uint64_t seed = 100; seed < 130; ++seed) {
    CAPTURE(seed);
    const auto module = ParseOrFail(RandomStep(seed, {.blocks = 6}));
    const MemoryProfile guarded = MemoryAfter(*module, "remat-cse");
    const MemoryProfile plain = MemoryAfter(*module, "cse");
    CHECK(guarded.peak_bytes <= plain.peak_bytes);
    CHECK(guarded.temp_bytes <= plain.temp_bytes);
    lower += guarded.peak_bytes < plain.peak_bytes ? 1 : 0;
  }
  CHECK(lower > 15);
}

TEST_CASE("any limit that the guard meets unasked is met when asked") {
  for (uint64_t seed = 200; seed < 212; ++seed) {
    CAPTURE(seed);
    const auto module = ParseOrFail(RandomStep(seed, {.blocks = 5, .has_marks = true}));
    const int64_t limit = MemoryAfter(*module, "remat-cse").temp_bytes + 256 * (seed % 4);
    CHECK(MemoryAfter(*module, "remat-cse", limit).temp_bytes <= limit);
    RunOrFail(*module, {"simplify"});
    CheckPass(*module, [limit](Module& same) {
      GuardOrFail(same, limit, PlannedMemoryEstimator({}, limit));
    });

    // The same holds by the estimate for other compilers.
    const auto for_xla = ParseOrFail(RandomStep(seed, {.blocks = 5, .has_marks = true}));
    const auto unasked = for_xla->Clone();
    GuardOrFail(*unasked);
    const int64_t estimate = EstimateMemory(*unasked, std::nullopt).temp_bytes;
    GuardOrFail(*for_xla, estimate);
    CHECK(EstimateMemory(*for_xla, std::nullopt).temp_bytes <= estimate);
  }
}

TEST_CASE("the analysis is near-linear on a deep stack, and on one long recomputed chain") {
  const auto analyse = [](Module& module) {
    const MergePlanner guard(module);
    guard.Apply(guard.Decide({.shares_across_marks = true, .keeps_unmarked = true}), module);
  };
  const auto stack = [](int size) { return RandomStep(1, {.blocks = size}); };
  const auto chain = [](int size) {
    std::string lines = "a0 = f32[64] parameter(0)\nb0 = f32[64] sine(a0)\n";
    for (int i = 1; i <= size; ++i) {
      absl::StrAppend(&lines, "a", i, " = f32[64] sine(a", i - 1, ")\n");
      absl::StrAppend(&lines, "b", i, " = f32[64] sine(b", i - 1, ")\n");
    }
    return EntryText(absl::StrCat(lines, "g = f32[64] cosine(a", size, ")\nh = f32[64] cosine(g)\n",
                                  "ROOT r = f32[64] add(h, b", size, ")"));
  };
  CHECK(GrowthOfAllocation(stack, 100, analyse) < 12);
  CHECK(GrowthOfAllocation(chain, 2000, analyse) < 12);
}

}  // namespace
}  // namespace hlokit
