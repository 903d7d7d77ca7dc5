#ifndef HLOKIT_XLA_PASSES_EXPAND_STRUCTURE_H_
#define HLOKIT_XLA_PASSES_EXPAND_STRUCTURE_H_

// Gives expressions their structure: computations, fusions and loops.
//
// An expansion writes plain ops and says which values go through memory. All that lies between one
// stored value and the next becomes a fusion:
//
//   Value mean = Store(Sum(x, {0}) / n, "mean");   // fusion(x)
//   return {x - Broadcast(mean, x.dims(), {1})};   // fusion(x, mean)

#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "hlo/builder/builder.h"

namespace hlokit::expand {

using namespace build;  // NOLINT(google-build-using-namespace): expansions are written in it.
using build::Value;
using build::Values;

// A new computation, named and located after `owner`. `body` maps its parameters to its root.
Computation* Define(const Computation& owner, std::string_view role,
                    const std::vector<Shape>& parameters,
                    absl::FunctionRef<Value(const Values&)> body);

// A reducer or comparator, whose parameters are scalars of `types`.
Computation* DefineScalar(const Computation& owner, std::string_view role,
                          const std::vector<ElementType>& types,
                          absl::FunctionRef<Value(const Values&)> body);

// Reduces with the binary `op`.
Value Fold(Op op, Value x, Operand init, const Dims& dimensions);
inline Value Sum(Value x, const Dims& dimensions) { return Fold(Op::kAdd, x, 0, dimensions); }

// Computes `values` in one fusion, from what is in memory: parameters, and the results of fusions,
// sorts and loops. Anything else that they need is copied into it. Cost: near-linear in that.
Values Store(Values values, std::string_view role);
Value Store(Value value, std::string_view role);

// A loop that runs while the last value of its state, a pred, is true. Returns that state
// as a tuple.
Value While(const Values& state, absl::FunctionRef<Values(const Values&)> body);

// for (s32 i = 0; i < limit; i += step) state = body(i, state). Stores each state.
Values For(int64_t limit, int64_t step, const Values& state,
           absl::FunctionRef<Values(Value i, const Values& state)> body);

// Turns `instruction` into what `expansion` makes of `operands`, which is one value for each leaf
// of its shape: into a fusion if that is all it takes, and else into a call.
void Replace(Instruction& instruction, const Values& operands,
             absl::FunctionRef<Values(const Values&)> expansion);

}  // namespace hlokit::expand

#endif  // HLOKIT_XLA_PASSES_EXPAND_STRUCTURE_H_
