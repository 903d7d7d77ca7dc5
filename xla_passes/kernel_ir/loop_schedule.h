#ifndef HLOKIT_XLA_PASSES_KERNEL_IR_LOOP_SCHEDULE_H_
#define HLOKIT_XLA_PASSES_KERNEL_IR_LOOP_SCHEDULE_H_

#include <cstdint>
#include <string>

#include "absl/strings/str_cat.h"
#include "xla_passes/kernel_ir/schedule.h"

namespace hlokit {

// One thread a point. The body's variable is the point.
struct LoopSchedule {
  int64_t points = 0;
  HLOKIT_FIELDS(points)

  std::string Describe() const { return absl::StrCat("loop over ", points, " points"); }
  int WantedThreads(bool is_alone) const { return BlockSizeFor(points, is_alone); }
  int64_t BlockCount(int threads) const { return CeilDiv(points, threads); }
  static int64_t SharedBytes(const Body&) { return 0; }
  Cost CostOf(const Body& body, BodyMeter meter) const { return Repeated(meter(body, {}), points); }
  static Folding folding() { return {}; }
  static bool fills_targets() { return false; }
};

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_KERNEL_IR_LOOP_SCHEDULE_H_
