#ifndef HLOKIT_TOOLS_RUN_SENSITIVITY_H_
#define HLOKIT_TOOLS_RUN_SENSITIVITY_H_

#include <algorithm>
#include <cmath>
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
  // `reference` is the interpreter's result for `arguments`. The first two must outlive this.
  Sensitivity(const Module& module, std::span<const Literal> arguments,
              std::span<const Literal> reference, const InterpretOptions& options);

  // It is a fault if an element outside `tolerance` has moved much further than the reference's
  // does. Cost: 3 runs of the interpreter, or up to 24 while few elements are unexplained.
  MismatchCause CauseOf(std::span<const Literal> expected, std::span<const Literal> actual,
                        const Tolerance& tolerance);

 private:
  // What the reference and the trials have given for one real number.
  struct Outcomes {
    // Of the finite ones.
    double low = HUGE_VAL;
    double high = -HUGE_VAL;
    // A bit for NaN, and one for each infinity.
    uint8_t others = 0;

    void Add(double x);
    double spread() const { return std::max(high - low, 0.0); }
    bool Explain(double expected, double actual, double allowance) const;
  };
  struct Comparison {
    // Elements that are further off than rounding explains.
    int64_t unexplained = 0;
    bool is_ill_conditioned = false;
  };

  void Record(std::span<const Literal> results);
  void RunTrial();
  Comparison Compare(std::span<const Literal> expected, std::span<const Literal> actual,
                     const Tolerance& tolerance) const;

  const Module& module_;
  std::span<const Literal> arguments_;
  // With the number of the last trial.
  InterpretOptions options_;
  // By result and by PartAt's position.
  std::vector<std::vector<Outcomes>> outcomes_;
};

}  // namespace hlokit

#endif  // HLOKIT_TOOLS_RUN_SENSITIVITY_H_
