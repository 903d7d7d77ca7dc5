#ifndef HLOKIT_TOOLS_RUN_SENSITIVITY_H_
#define HLOKIT_TOOLS_RUN_SENSITIVITY_H_

#include <span>
#include <vector>

#include "hlo/data/compare.h"
#include "hlo/eval/interpreter.h"

namespace hlokit {

// Why results differ from the reference's.
enum class MismatchCause : uint8_t {
  kFault,
  kRounding,
  // Rounding, which the module amplifies until a result is off by a large part of its size.
  kIllConditioning,
};

// How far each element of a module's results moves when the interpreter rounds in other ways.
class Sensitivity {
 public:
  // `reference` is the interpreter's result for `arguments`. The first three must outlive this.
  Sensitivity(const Module& module, std::span<const Literal> arguments,
              std::span<const Literal> reference, const InterpretOptions& options);

  // It is a fault if an element outside `tolerance` has moved much further than the reference's
  // does. Cost: 3 runs of the interpreter, or up to 24 while few elements are unexplained.
  MismatchCause CauseOf(std::span<const Literal> expected, std::span<const Literal> actual,
                        const Tolerance& tolerance);

 private:
  struct Comparison {
    // Elements that are further off than rounding explains.
    int64_t unexplained = 0;
    bool is_ill_conditioned = false;
  };

  void RunTrial();
  Comparison Compare(std::span<const Literal> expected, std::span<const Literal> actual,
                     const Tolerance& tolerance) const;

  const Module& module_;
  std::span<const Literal> arguments_;
  std::span<const Literal> reference_;
  // With the number of the last trial.
  InterpretOptions options_;
  // The furthest in any trial, by result and element.
  std::vector<std::vector<double>> movement_;
};

}  // namespace hlokit

#endif  // HLOKIT_TOOLS_RUN_SENSITIVITY_H_
