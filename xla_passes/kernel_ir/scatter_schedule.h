#ifndef HLOKIT_XLA_PASSES_KERNEL_IR_SCATTER_SCHEDULE_H_
#define HLOKIT_XLA_PASSES_KERNEL_IR_SCATTER_SCHEDULE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "hlo/analysis/folds.h"
#include "xla_passes/kernel_ir/schedule.h"

namespace hlokit {

// The body's variables are (update, group of `lanes` elements of its window). Its results are
// whether the window is inside, then for each target an offset and the elements that go there, side
// by side. Under kUnique, the offset is a multiple of `lanes`.
struct ScatterSchedule {
  enum class Mode : uint8_t {
    kUnique,  // No two threads meet: load, combine, store.
    kAtomic,  // An atomic operation, or a compare-and-swap loop.
    kSorted,  // A thread combines its run of updates while they hit one offset, then as kAtomic.
    kSerial,  // No atomic operation is wide enough, so one thread does it all.
  };

  Mode mode = Mode::kAtomic;
  int64_t updates = 0;
  // In groups.
  int64_t window = 0;
  int lanes = 1;
  // How many consecutive updates a thread takes.
  int64_t run = 1;
  const Computation* combiner = nullptr;
  // Buffer numbers until AssembleKernel, and then argument numbers.
  std::vector<int> targets;
  HLOKIT_FIELDS(mode, updates, window, lanes, run, combiner, targets)

  int64_t threads() const { return mode == Mode::kSerial ? 1 : CeilDiv(updates, run) * window; }

  std::string Describe() const {
    constexpr const char* kModes[] = {"unique", "atomic", "sorted", "serial"};
    return absl::StrCat(kModes[static_cast<int>(mode)], " scatter of ", updates, " windows of ",
                        window, "x", lanes, ", in runs of ", run);
  }

  int WantedThreads(bool is_alone) const { return BlockSizeFor(threads(), is_alone); }
  int64_t BlockCount(int block_size) const { return CeilDiv(threads(), block_size); }
  static int64_t SharedBytes(const Body&) { return 0; }

  Cost CostOf(const Body& body, BodyMeter meter) const {
    const double size = CombinerSize(*combiner) * lanes;
    // A sorted scatter combines in registers, when the offset changes, and at the end.
    const double copies = mode == Mode::kSorted ? 3 : 1;
    return Repeated(meter(body, {}) + Cost{size * copies, size}, updates * window);
  }

  static Folding folding() { return {}; }
  static bool fills_targets() { return false; }
};

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_KERNEL_IR_SCATTER_SCHEDULE_H_
