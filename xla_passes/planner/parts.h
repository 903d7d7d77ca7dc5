#ifndef HLOKIT_XLA_PASSES_PLANNER_PARTS_H_
#define HLOKIT_XLA_PASSES_PLANNER_PARTS_H_

// The ways to run a set of traversals with equally many points.

#include <optional>
#include <span>
#include <vector>

#include "xla_passes/plan/kernel_plan.h"
#include "xla_passes/planner/body_builder.h"

namespace hlokit {

// One thread a point, one step an iteration. This is what the inliner reckons with.
Part PlainPart(const Stage& stage, std::span<const Traversal> traversals);

// The others are faster where they apply, and may cost more code or work. Each is empty where it
// does not apply; `plain` is the PlainPart of the same traversals.

// Several points a thread, or several steps an iteration, so that accesses become vectors.
std::optional<Part> UnrolledPart(const Stage& stage, std::span<const Traversal> traversals,
                                 const Part& plain);

// Several threads a point. A `modest` part is smaller: not unrolled, and within single warps.
std::optional<Part> ReductionPart(const Stage& stage, std::span<const Traversal> traversals,
                                  const Part& plain, bool modest);

// Tiles in shared memory. A `modest` part is smaller: not unrolled.
std::optional<Part> TransposePart(const Stage& stage, std::span<const Traversal> traversals,
                                  const Part& plain, bool modest);

// Needs: all traversals have the same TiledProductOf.
std::optional<Part> MatmulPart(const Stage& stage, std::span<const Traversal> traversals);
// The dot or convolution that the traversal's elements come from, if it is worth tiling.
const Instruction* TiledProductOf(const Stage& stage, const Traversal& traversal);

// Gives each sort one more operand, without a result: the elements' positions, which break ties.
void NumberSortedElements(Module& flat);

// Where one of a sort's operands is kept between passes and at the end.
struct SortTarget {
  int buffer = -1;
  const Shape* shape = nullptr;
};
Part SortPart(const Stage& stage, const Instruction& sort, const SortPass& pass,
              std::span<const SortTarget> targets);

bool HasUpdates(const Instruction& scatter);
// One element of an update a thread. Needs: HasUpdates.
Part ScatterPart(const Stage& stage, const Instruction& scatter);
// Several, so that their loads become vectors.
std::optional<Part> UnrolledScatterPart(const Stage& stage, const Instruction& scatter,
                                        const Part& plain);

// A body whose variable counts groups of `point_lanes` points.
Body BodyOfPoints(const Stage& stage, std::span<const Traversal> traversals, int point_lanes,
                  BodyOptions options, bool has_leader);

// With fewer points, even one a thread leaves part of a large GPU idle.
inline constexpr int64_t kMinPointsToUnroll = int64_t{1} << 17;

int64_t CountOf(const Body& body, NodeKind kind);

// Whether unrolling the body by `copies` leaves it small enough for the registers.
bool IsSmall(const Body& body, int copies);

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_PLANNER_PARTS_H_
