#ifndef HLOKIT_XLA_PASSES_KERNEL_IR_REDUCTION_SCHEDULE_H_
#define HLOKIT_XLA_PASSES_KERNEL_IR_REDUCTION_SCHEDULE_H_

#include <algorithm>
#include <bit>
#include <cstdint>
#include <string>

#include "absl/strings/str_cat.h"
#include "xla_passes/kernel_ir/schedule.h"

namespace hlokit {

// `threads_per_point` threads share each point, and the iterations of its cooperative loops. The
// body's variable is the point. Consecutive threads take `adjacent_points` different points before
// they return to the first, which is what makes their loads contiguous:
//
//                  threads_per_point   adjacent_points
//   row            32 and more         1
//   multi-row      2 to 16             1
//   column         any                 32
//   small column   any                 2 to 16
//
// Both are powers of two, and their product divides the block.
struct ReductionSchedule {
  int64_t points = 0;
  int threads_per_point = 1;
  int adjacent_points = 1;
  HLOKIT_FIELDS(points, threads_per_point, adjacent_points)

  // The threads' accumulators are combined by shuffles within each warp. If a point spans warps,
  // each thread then reads some warps' results from shared memory, and they are shuffled again.
  int warps() const { return std::max(threads_per_point / slots(), 1); }
  int first_shuffles() const { return Log2(std::min(threads_per_point, slots())); }
  int shared_reads() const { return warps() == 1 ? 0 : std::max(warps() / slots(), 1); }
  int second_shuffles() const { return Log2(std::min(warps(), slots())); }
  // How often each thread applies the combiner for that.
  int merges() const {
    return first_shuffles() + std::max(shared_reads() - 1, 0) + second_shuffles();
  }

  std::string Describe() const {
    const bool is_row = adjacent_points == 1;
    const bool is_full = (is_row ? threads_per_point : adjacent_points) >= kWarpSize;
    return absl::StrCat(
        is_row ? (is_full ? "row" : "multi-row") : (is_full ? "column" : "small-column"),
        " reduction over ", points, " points, ", threads_per_point, " threads each, ",
        adjacent_points, " abreast");
  }

  int WantedThreads(bool is_alone) const {
    const bool is_one_group = is_alone && points <= adjacent_points;
    return std::max(threads_per_point * adjacent_points,
                    is_one_group ? kWarpSize : kDefaultBlockSize);
  }

  int64_t BlockCount(int threads) const { return CeilDiv(points, threads / threads_per_point); }

  int64_t SharedBytes(const Body& body) const {
    constexpr int64_t kMaxWarpsPerBlock = 16;
    int64_t bytes = 0;
    for (const Loop& loop : body.loops) {
      if (!loop.cooperative || warps() == 1) continue;
      for (const Reduction& reduction : loop.reductions) {
        for (const Instruction* accumulator :
             reduction.combiner->parameters().first(reduction.inits.size())) {
          bytes +=
              SharedArrayBytes(accumulator->shape().type(), kMaxWarpsPerBlock * adjacent_points);
        }
      }
    }
    return bytes;
  }

  Cost CostOf(const Body& body, BodyMeter meter) const {
    return Repeated(meter(body, folding()), points);
  }
  Folding folding() const { return {threads_per_point, adjacent_points, merges()}; }
  static bool fills_targets() { return false; }

 private:
  static int Log2(int power_of_two) {
    return std::countr_zero(static_cast<unsigned>(power_of_two));
  }
  // How many of a point's threads one warp holds, if the point has that many.
  int slots() const { return kWarpSize / adjacent_points; }
};

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_KERNEL_IR_REDUCTION_SCHEDULE_H_
