#ifndef HLOKIT_TESTS_RANDOM_STEPS_H_
#define HLOKIT_TESTS_RANDOM_STEPS_H_

#include "tests/random/draft.h"

// A step adds instructions that read the array `x`, and returns an array: `x` itself if it does not
// apply. Every right way to compute that array gives the same bits, but for those of NaN. So floats
// are made small whole numbers before they are summed, and what is inexact is rounded at once.
namespace hlokit::random {

// elementwise_steps.cc
Value ExactOp(Draft& draft, Value x);
Value InexactOp(Draft& draft, Value x);
Value Choice(Draft& draft, Value x);
Value Conversion(Draft& draft, Value x);
Value Reinterpretation(Draft& draft, Value x);

// movement_steps.cc
Value Rearrangement(Draft& draft, Value x);
Value Resizing(Draft& draft, Value x);
Value DynamicMove(Draft& draft, Value x);
Value Gather(Draft& draft, Value x);
Value Scatter(Draft& draft, Value x);

// folding_steps.cc
Value Reduce(Draft& draft, Value x);
Value ReduceWindow(Draft& draft, Value x);
Value SelectAndScatter(Draft& draft, Value x);
Value Dot(Draft& draft, Value x);
Value Convolution(Draft& draft, Value x);
Value Scan(Draft& draft, Value x);
Value GroupedDot(Draft& draft, Value x);

// algorithm_steps.cc
Value Sort(Draft& draft, Value x);
Value TopK(Draft& draft, Value x);
Value Fft(Draft& draft, Value x);
Value LinearAlgebra(Draft& draft, Value x);
Value BatchNorm(Draft& draft, Value x);
Value RandomDraw(Draft& draft, Value x);

// control_steps.cc
Value Call(Draft& draft, Value x);
Value Map(Draft& draft, Value x);
Value Loop(Draft& draft, Value x);
Value Conditional(Draft& draft, Value x);
Value Detour(Draft& draft, Value x);
Value Recomputation(Draft& draft, Value x);
Value Stencil(Draft& draft, Value x);

// pitfall_steps.cc
Value Reevaluation(Draft& draft, Value x);
Value IntegerExpression(Draft& draft, Value x);
Value UnorderedComparison(Draft& draft, Value x);

// Takes that many random steps, and adds their results to the scope.
void Grow(Draft& draft, int steps);

// How a reduction or a scatter may combine values of a type in any order.
struct Folding {
  Op op;
  // What to fold in the place of the array that was given.
  Value input;
};
// Unless `accumulates_wide`, narrow floats would round at each step, and so are not summed.
Folding SomeFolding(Draft& draft, Value x, bool accumulates_wide);
// Of (a0, a1... b0, b1...). An op of kParameter takes the second value.
Computation* Combiner(Draft& draft, const std::vector<Folding>& foldings);

}  // namespace hlokit::random

#endif  // HLOKIT_TESTS_RANDOM_STEPS_H_
