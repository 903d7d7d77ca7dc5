#ifndef HLOKIT_TESTS_RANDOM_TRIAL_H_
#define HLOKIT_TESTS_RANDOM_TRIAL_H_

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "hlo/ir/module.h"
#include "xla_passes/pipeline.h"

namespace hlokit::random {

// A module with its arguments, the interpreter's results, and the options to try it under. All
// follow from the seed in the module's name, so a file is enough to repeat a trial.
//
// The first line of a failure says what failed, and stays the same while a module is reduced.
class Trial {
 public:
  // `module` must outlive the trial.
  static absl::StatusOr<Trial> Of(const Module& module);

  const Module& module() const { return *module_; }
  uint64_t seed() const { return seed_; }
  std::span<const Literal> arguments() const { return arguments_; }
  PassSelection selection() const;
  PassOptions options() const;

  // Fails unless `results` are exactly the interpreter's.
  absl::Status Expect(std::string_view what,
                      const absl::StatusOr<std::vector<Literal>>& results) const;

  // Runs `passes` in turn on a copy, and interprets it after each.
  absl::Status CheckPasses(std::span<const Pass* const> passes) const;

  // All that needs no kernel: the text and the proto read back; each pass keeps the results, in the
  // pipeline and one of them alone; and each fusion's plan keeps its budgets.
  absl::Status CheckHlo() const;

 private:
  Trial(const Module& module, uint64_t seed) : module_(&module), seed_(seed) {}

  absl::Status CheckFormats() const;
  absl::Status CheckPlans() const;

  const Module* module_;
  uint64_t seed_;
  std::vector<Literal> arguments_;
  std::vector<Literal> expected_;
};

// `what` on a line of its own, and then the status.
absl::Status Failed(std::string_view what, const absl::Status& status);

}  // namespace hlokit::random

#endif  // HLOKIT_TESTS_RANDOM_TRIAL_H_
