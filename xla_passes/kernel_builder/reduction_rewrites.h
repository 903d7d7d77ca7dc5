#ifndef HLOKIT_XLA_PASSES_KERNEL_BUILDER_REDUCTION_REWRITES_H_
#define HLOKIT_XLA_PASSES_KERNEL_BUILDER_REDUCTION_REWRITES_H_

// Rewrites of a flat computation that make its reductions fit a GPU.

#include <string>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "hlo/ir/module.h"
#include "xla_passes/common/gpu_target.h"

namespace hlokit {

// Makes sums of floats narrower than f32 accumulate in f32. That is faster, and it keeps the result
// from depending much on the order, which the schedule chooses.
void WidenNarrowSums(Module& flat);

// Spells out the roundings that the `algorithm` of each dot and convolution asks for.
// Needs: every algorithm is supported.
void ApplyDotAlgorithms(Module& flat);

// Splits each reduce that has too few results to occupy a GPU, and very many steps, in two:
//
//   f32[2] reduce(f32[2,1048576])   ->   f32[2] reduce(f32[2,128] reduce(f32[2,128,8192]))
//
// Those that are named in `stragglers` are split sooner, and finer. Returns the partial reduces,
// whose results must go through memory.
std::vector<const Instruction*> SplitLongReductions(
    Module& flat, const GpuTarget& target, const absl::flat_hash_set<std::string>& stragglers = {});

// Does the same for each tiled dot and convolution that has too few tiles. A part of the steps
// becomes a batch dimension or a group of features, and a reduce sums over that.
std::vector<const Instruction*> SplitLongProducts(Module& flat, const GpuTarget& target);

// Whether the operand's most minor dimension with several elements is one of `dims`.
bool FoldsMinorDimension(const Shape& operand, const Dims& dims);

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_KERNEL_BUILDER_REDUCTION_REWRITES_H_
