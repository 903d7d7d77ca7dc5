#ifndef HLOKIT_XLA_PASSES_LIBRARY_CALLS_MEANINGS_H_
#define HLOKIT_XLA_PASSES_LIBRARY_CALLS_MEANINGS_H_

#include "absl/status/statusor.h"
#include "hlo/builder/builder.h"
#include "hlo/ir/rule_checks.h"
#include "xla_passes/library_calls/config.h"

namespace hlokit::library {

using namespace build;  // NOLINT(google-build-using-namespace): the meanings are written in it.
using build::Value;
using build::Values;

// A call whose operands and results are all arrays, with at least one of each.
struct LibraryCall {
  const Instruction& instruction;
  std::string_view target;
  Config config;
  // These stand in for the instruction's own.
  Values operands;
  std::vector<const Shape*> results;
};

// Computes the first results of a call. The others are zeros: workspaces, and LAPACK's `info` where
// nothing can fail. An error continues the words "cannot run the call:".
using Meaning = absl::StatusOr<Values>(const LibraryCall& call);

Meaning Gemm, TriangularSolve;                                                 // blas.cc
Meaning Convolution;                                                           // cudnn.cc
Meaning RadixSort, PrefixSum;                                                  // cub.cc
Meaning Cholesky, Lu, PivotsToPermutation, Qr, HouseholderProduct, Eigh, Svd;  // solvers.cc
Meaning LogGamma, Digamma;                                                     // gamma.cc

// `x` in a narrower type. The libraries round to nearest, and saturate integers and fp8.
Value Saturated(Value x, ElementType type);

}  // namespace hlokit::library

#endif  // HLOKIT_XLA_PASSES_LIBRARY_CALLS_MEANINGS_H_
