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
  // `reference` is the interpreter's result for `arguments`. Cost: three more runs of the
  // interpreter.
  Sensitivity(const Module& module, std::span<const Literal> arguments,
              std::span<const Literal> reference, InterpretOptions options);

  // It is a fault if an element outside `tolerance` has moved much further than the reference's
  // does.
  MismatchCause CauseOf(std::span<const Literal> expected, std::span<const Literal> actual,
                        const Tolerance& tolerance) const;

 private:
  // By result and element.
  std::vector<std::vector<double>> movement_;
};

}  // namespace hlokit

#endif  // HLOKIT_TOOLS_RUN_SENSITIVITY_H_
