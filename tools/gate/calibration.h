#ifndef HLOKIT_TOOLS_GATE_CALIBRATION_H_
#define HLOKIT_TOOLS_GATE_CALIBRATION_H_

#include <string>

#include "absl/time/time.h"

namespace hlokit {

// The CPU time of a few milliseconds of fixed work, which is the unit of every stored time. It is
// the kind of work that compilers do, but shares no code with one, so a regression cannot hide in
// it. Changing it changes the meaning of all baselines.
absl::Duration RunCalibration();

// A shared machine's speed swings by half within a second, so each piece of work is measured
// against the calibration runs just before and after it.
class Calibrator {
 public:
  // The unit for the `work` that was done since the last call, or since construction. Longer work
  // gets more calibration runs.
  absl::Duration NextUnit(absl::Duration work);

  // Whether the work so far is enough for one round: slow compiles need few repeats.
  bool has_seen_enough() const { return work_ > absl::Seconds(2); }

 private:
  absl::Duration last_ = RunCalibration();
  absl::Duration work_;
};

// What times depend on: the kind of CPU, as `AMD EPYC, family 26, model 2`, and any slow build.
std::string DescribeMachine();

}  // namespace hlokit

#endif  // HLOKIT_TOOLS_GATE_CALIBRATION_H_
