#ifndef HLOKIT_XLA_PASSES_FUSION_REPETITION_H_
#define HLOKIT_XLA_PASSES_FUSION_REPETITION_H_

#include <span>

#include "hlo/ir/computation.h"
#include "xla_passes/fusion/fusibility.h"

namespace hlokit {

// Sets `is_repeated` and `loaded_bytes` for what each reader should compute for itself.
//
// That is a few cheap ops which load little more than their result, and keep nothing large alive:
// a broadcast, a mask of iotas, a widening convert, a scaled weight. Or a ReLU, if its input is
// kept for the backward pass anyway.
//
// Needs: the other facts. Cost: linear.
void ChooseRepeated(const Computation& computation, std::span<Fusibility> facts);

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_FUSION_REPETITION_H_
