#ifndef HLOKIT_XLA_PASSES_KERNEL_BUILDER_PARTS_H_
#define HLOKIT_XLA_PASSES_KERNEL_BUILDER_PARTS_H_

// For each schedule, the function that decides whether it suits a set of traversals with equally
// many points, chooses its numbers and builds its bodies. kernel_builder.cc tries them in turn.

#include <optional>
#include <span>

#include "xla_passes/kernel_builder/body_builder.h"
#include "xla_passes/kernel_ir/kernel_plan.h"

namespace hlokit {

// One thread a point, one step an iteration. This is what the inliner reckons with.
Part PlainPart(const KernelContext& kernel, std::span<const Traversal> traversals);

// The others are faster where they apply, and may cost more code or work. Each is empty where it
// does not apply; `plain` is the PlainPart of the same traversals.

// Several points a thread, or several steps an iteration, so that accesses become vectors.
std::optional<Part> UnrolledPart(const KernelContext& kernel, std::span<const Traversal> traversals,
                                 const Part& plain);

// A part that is not unrolled has less code, so it may fit a budget that the unrolled part does
// not.
enum class Unrolling : uint8_t { kAllowed, kNone };

// Several threads a point. Without unrolling, they also stay within one warp.
std::optional<Part> ReductionPart(const KernelContext& kernel,
                                  std::span<const Traversal> traversals, const Part& plain,
                                  Unrolling unrolling);

// Tiles in shared memory.
std::optional<Part> TransposePart(const KernelContext& kernel,
                                  std::span<const Traversal> traversals, const Part& plain,
                                  Unrolling unrolling);

// Needs: all traversals have the same TiledProductOf.
std::optional<Part> MatmulPart(const KernelContext& kernel, std::span<const Traversal> traversals);
// The same on the tensor cores.
std::optional<Part> MmaPart(const KernelContext& kernel, std::span<const Traversal> traversals);
// What the tensor cores would multiply the product's operands as, if they can. f32 stands for tf32.
std::optional<ElementType> TensorCoreType(const Instruction& product, const GpuTarget& target);

// The dot or convolution that the traversal's elements come from, if it is worth tiling.
const Instruction* TiledProductOf(const KernelContext& kernel, const Traversal& traversal);

// Gives each sort one more operand, without a result: the elements' positions, which break ties.
void NumberSortedElements(Module& flat);

// Where one of a sort's operands is kept between passes and at the end.
struct SortTarget {
  int buffer = -1;
  const Shape* shape = nullptr;
};
Part SortPart(const KernelContext& kernel, const Instruction& sort, const SortPass& pass,
              std::span<const SortTarget> targets);

bool HasUpdates(const Instruction& scatter);
// One element of an update a thread. Needs: HasUpdates.
Part ScatterPart(const KernelContext& kernel, const Instruction& scatter);
// Several, so that their loads become vectors.
std::optional<Part> UnrolledScatterPart(const KernelContext& kernel, const Instruction& scatter,
                                        const Part& plain);

// A body whose variable counts groups of `point_lanes` points.
Body BodyOfPoints(const KernelContext& kernel, std::span<const Traversal> traversals,
                  int point_lanes, BodyOptions options, bool has_leader);

int64_t CountOf(const Body& body, NodeKind kind);

// Whether unrolling the body by `copies` leaves it small enough for the registers.
bool IsSmall(const Body& body, int copies);

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_KERNEL_BUILDER_PARTS_H_
