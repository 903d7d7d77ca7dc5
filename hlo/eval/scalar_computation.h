#ifndef HLOKIT_HLO_EVAL_SCALAR_COMPUTATION_H_
#define HLOKIT_HLO_EVAL_SCALAR_COMPUTATION_H_

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "hlo/eval/elementwise.h"
#include "hlo/eval/scalar.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/literal.h"

namespace hlokit::eval {

// A computation from scalars to scalars, such as a reducer, made ready to be called per element.
//
// One that is only elementwise ops, tuples and calls of such becomes a flat list of steps over
// registers, which runs without allocating. Any other goes to the interpreter on every call.
class ScalarComputation {
 public:
  using Interpreter = std::function<absl::StatusOr<std::vector<Literal>>(std::span<const Literal>)>;

  ScalarComputation(const Computation& computation, Interpreter interpreter);

  const Computation& computation() const { return computation_; }

  // Writes one scalar for each leaf of the root. `results` may overlap `arguments`.
  void Call(std::span<const Scalar> arguments, std::span<Scalar> results);
  // For a computation with one result.
  Scalar Call(std::span<const Scalar> arguments);

  // The first error of any call. Calls after it do nothing.
  const absl::Status& status() const { return status_; }

 private:
  // The registers that hold a value's leaves.
  using Registers = std::vector<int>;

  struct Step {
    ScalarFunction function;
    int a;
    int b;
    int c;
    int result;
  };

  std::optional<Registers> Flatten(const Computation& computation,
                                   std::span<const Registers> arguments, int depth);
  std::optional<Registers> Flatten(const Instruction& instruction,
                                   std::span<const Registers> operands, int depth);
  int AddRegister(Scalar value);
  void Interpret(std::span<const Scalar> arguments, std::span<Scalar> results);

  const Computation& computation_;
  Interpreter interpreter_;
  absl::Status status_;

  int flattened_instructions_ = 0;
  std::vector<Scalar> registers_;  // The parameters come first.
  std::vector<Step> steps_;
  std::optional<Registers> results_;  // Absent if there is no flat form.
};

}  // namespace hlokit::eval

#endif  // HLOKIT_HLO_EVAL_SCALAR_COMPUTATION_H_
