#ifndef HLOKIT_EMITTERS_COMPILE_KERNEL_SET_H_
#define HLOKIT_EMITTERS_COMPILE_KERNEL_SET_H_

#include <cstdint>
#include <span>
#include <vector>

#include "emitters/kernel_compiler.h"
#include "xla_passes/program/program.h"

namespace hlokit {

// The distinct kernels that a program launches, in order of first launch. It points into the
// program's plans.
struct KernelSet {
  std::vector<NamedKernel> kernels;
  // kernels[number_of[p][k]] serves for plans[p].kernels[k].
  std::vector<std::vector<int>> number_of;
};

KernelSet CollectKernels(const Program& program);

// Consecutive kernels that are compiled together.
struct Batch {
  std::span<const NamedKernel> kernels;
  // An estimate of their compile time, in nodes.
  int64_t weight = 0;
};

// Starting the assembler costs as much as a few small kernels do, but one batch keeps only one core
// busy. Batches of this weight lose a few percent to the first and are small enough for the second.
inline constexpr int64_t kBatchWeight = 2500;

// A batch ends once it weighs `weight`. Nothing else has a say, so that the compiled bytes do not
// depend on the number of threads.
std::vector<Batch> MakeBatches(std::span<const NamedKernel> kernels, int64_t weight);

}  // namespace hlokit

#endif  // HLOKIT_EMITTERS_COMPILE_KERNEL_SET_H_
