#ifndef HLOKIT_TOOLS_RUN_RUN_FLAGS_H_
#define HLOKIT_TOOLS_RUN_RUN_FLAGS_H_

#include <cmath>
#include <optional>
#include <string>

#include "absl/time/time.h"
#include "driver/device.h"
#include "hlo/data/compare.h"
#include "runtime/estimate/gpu_model.h"
#include "tools/common/common_flags.h"
#include "tools/common/flag_set.h"

namespace hlokit {

// The flags of run_hlo_module. AddRunFlags says what each means.
struct RunFlags {
  CommonFlags common;

  std::optional<DeviceKind> platform;
  bool compile_only = false;
  bool check_memory = false;
  bool count_traffic = false;
  const GpuModel* estimate_for = nullptr;
  int iterations = 1;
  std::string trace;
  // 0 if the flag is not given.
  int max_loop_iterations = 0;
  absl::Duration max_loop_time;

  std::string input_dir;
  bool random_inputs = true;
  bool force_fake_data = false;
  int seed = 0;
  bool different_random_seeds = false;
  std::string output_dir;
  bool print_literals = false;

  std::optional<DeviceKind> reference = DeviceKind::kInterpreter;
  bool optimize_reference = true;
  std::string expected_dir;
  // NaN unless given.
  double absolute_bound = NAN;
  double relative_bound = NAN;
  bool isolate_instructions = false;

  bool has_bounds() const { return !std::isnan(absolute_bound) || !std::isnan(relative_bound); }
  Tolerance tolerance() const;
};

void AddRunFlags(FlagSet& set, RunFlags& flags);

}  // namespace hlokit

#endif  // HLOKIT_TOOLS_RUN_RUN_FLAGS_H_
