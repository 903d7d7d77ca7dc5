#include "xla_passes/kernel_builder/unrolling.h"

#include <algorithm>
#include <bit>

#include "support/arithmetic.h"
#include "xla_passes/common/prices.h"
#include "xla_passes/kernel_builder/part_cost.h"

namespace hlokit {
namespace {

// What unrolling may add to one kernel, and the most that the copies of one loop may cost.
constexpr double kMostAdded = kKernelPrice / 4;
constexpr double kMostForOneLoop = 160;
constexpr int64_t kMostTripsUnrolledWhole = 8;
constexpr int kMostCopies = 4;

struct Candidate {
  Loop* loop;
  // Of one thread.
  int64_t trips;
  double price;
  double work;
};

std::vector<Candidate> InnermostLoops(Part& part, const std::vector<Cost>& calls) {
  Body& body = part.body;
  std::vector<bool> has_loop(body.regions.size());
  for (const Loop& loop : body.loops) {
    for (int r = body.regions[loop.region].parent; r >= 0 && !has_loop[r];
         r = body.regions[r].parent)
      has_loop[r] = true;
  }
  std::vector<Candidate> candidates;
  for (Loop& loop : body.loops) {
    const int64_t trips = CeilDiv(loop.iterations, loop.cooperative ? FoldingOf(part).threads : 1);
    if (has_loop[loop.region] || trips < 2) continue;
    const Cost cost = CostOfIteration(body, loop, calls);
    candidates.push_back({&loop, trips, cost.code, cost.work * static_cast<double>(trips)});
  }
  return candidates;
}

}  // namespace

double UnrollLoops(std::span<Part> parts, const std::vector<Cost>& calls, double spare_code) {
  std::vector<Candidate> candidates;
  for (Part& part : parts) {
    // Another schedule may emit its body several times itself.
    if (!std::holds_alternative<LoopSchedule>(part.schedule) &&
        !std::holds_alternative<ReductionSchedule>(part.schedule))
      continue;
    std::ranges::copy(InnermostLoops(part, calls), std::back_inserter(candidates));
  }
  std::ranges::stable_sort(candidates, std::greater(), &Candidate::work);
  double added = 0;
  for (const auto& [loop, trips, price, work] : candidates) {
    const double available =
        std::min(kMostForOneLoop, std::min(spare_code, kMostAdded) - added + price);
    int copies = trips <= kMostTripsUnrolledWhole ? static_cast<int>(trips) : kMostCopies;
    while (copies > 1 && copies * price > available)
      copies = static_cast<int>(std::bit_floor(copies - 1U));
    loop->copies = copies;
    added += (copies - 1) * price;
  }
  return added;
}

}  // namespace hlokit
