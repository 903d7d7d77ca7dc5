#include <algorithm>
#include <bit>
#include <numeric>

#include "absl/algorithm/container.h"
#include "hlo/analysis/folds.h"
#include "xla_passes/kernel_builder/parts.h"
#include "xla_passes/kernel_builder/reduction_rewrites.h"

namespace hlokit {
namespace {

// The most threads that share a point, or a strip of adjacent points.
constexpr int64_t kMaxGroup = 512;
// A thread takes at least kMinIterations where the row has them, and at most kMaxIterations where
// more threads can be had.
constexpr int64_t kMinIterations = 2;
constexpr int64_t kMaxIterations = 16;
// The most that one thread reads from shared memory for each accumulator.
constexpr int64_t kMaxSharedReads = 8;
constexpr int64_t kLongColumn = 1024;
constexpr int64_t kMinWindowSteps = 256;
// Rows get more threads until the kernel has this fraction of the threads that the GPU holds.
constexpr int64_t kRowOccupancyDivisor = 4;
// Columns get narrower strips until the kernel has this many.
constexpr int64_t kMinStrips = 128;
// The most elements that a thread loads at once, along a row and across columns.
constexpr int kMaxRowLanes = 8;
constexpr int kMaxColumnLanes = 4;
// With fewer groups of columns than this, a thread loads at most kNarrowLoadBits at once.
constexpr int64_t kMinGroupsForWideLoads = 1024;
constexpr int64_t kNarrowLoadBits = 64;

int64_t PowerOfTwoBelow(int64_t n) {
  return static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(std::max<int64_t>(n, 1))));
}

// How the largest input of an op with steps lies in memory.
struct Geometry {
  int64_t steps = 0;
  // Whether consecutive steps are neighbours, rather than consecutive points.
  bool is_row = true;
  // How many of them are.
  int64_t contiguous = 1;
};

Geometry GeometryOf(const Instruction& instruction) {
  Geometry geometry = {.steps = StepCount(instruction)};
  if (instruction.op() != Op::kReduce && instruction.op() != Op::kDot) return geometry;
  const bool is_dot = instruction.op() == Op::kDot;
  const bool right = is_dot && instruction.operand(1)->shape().element_count() >
                                   instruction.operand(0)->shape().element_count();
  const Shape& input = instruction.operand(right ? 1 : 0)->shape();
  const Dims& folded = instruction.dims(!is_dot ? Attr::kDimensions
                                        : right ? Attr::kRhsContractingDims
                                                : Attr::kLhsContractingDims);
  geometry.is_row = FoldsMinorDimension(input, folded);
  for (const int64_t d : input.layout().minor_to_major) {
    if (input.dim(d) > 1 && absl::c_contains(folded, d) != geometry.is_row) break;
    geometry.contiguous *= input.dim(d);
  }
  return geometry;
}

bool IsOutermost(const Body& body, const Loop& loop) {
  return body.regions[loop.region].parent == 0;
}

// The outermost op with the most steps.
const Instruction* Hero(const Body& body) {
  const Loop* longest = nullptr;
  for (const Loop& loop : body.loops) {
    if (!IsOutermost(body, loop) || loop.reductions.empty()) continue;
    if (longest == nullptr || loop.iterations > longest->iterations) longest = &loop;
  }
  return longest == nullptr ? nullptr : longest->reductions[0].instruction;
}

// Of the elements that the loops load and store.
struct Widths {
  int narrowest = kVectorBits;
  int widest = 0;
};

Widths WidthsInLoops(const Body& body) {
  Widths widths;
  for (const Loop& loop : body.loops) {
    for (const NodeId id : body.regions[loop.region].nodes) {
      const Node& node = body.nodes[id];
      if (node.kind != NodeKind::kLoad && node.kind != NodeKind::kStore) continue;
      const bool loads = node.kind == NodeKind::kLoad;
      const int bits = BitWidth(loads ? node.type : body.nodes[node.operands[1]].type);
      widths = {std::min(widths.narrowest, bits), std::max(widths.widest, bits)};
    }
  }
  return {widths.narrowest, std::max(widths.widest, widths.narrowest)};
}

ReductionSchedule RowSchedule(const GpuTarget& target, int64_t points, int64_t iterations,
                              int bits_per_iteration, bool compact) {
  // However short the row, its threads read whole sectors at a time if they can.
  const int64_t for_sectors = std::gcd(iterations, target.sector_bits / bits_per_iteration);
  const int64_t most = std::min(std::max(PowerOfTwoBelow(iterations / kMinIterations), for_sectors),
                                compact ? kWarpSize : kMaxGroup);
  int64_t threads = std::min<int64_t>(most, kWarpSize);
  while (threads < most && (points * threads < target.resident_threads / kRowOccupancyDivisor ||
                            iterations > threads * kMaxIterations)) {
    threads *= 2;
  }
  return {points, static_cast<int>(threads), 1};
}

ReductionSchedule ColumnSchedule(const GpuTarget& target, int64_t points, int64_t iterations,
                                 int64_t contiguous, int bits_per_point, bool compact) {
  int64_t adjacent = std::min<int64_t>(kWarpSize, PowerOfTwoBelow(2 * contiguous - 1));
  // With few columns, narrower strips make more blocks, and still use whole sectors.
  while (points / adjacent < kMinStrips && adjacent * bits_per_point > target.sector_bits &&
         adjacent > 1) {
    adjacent /= 2;
  }
  const int64_t per_warp = kWarpSize / adjacent;
  // Long columns are worth a longer merge.
  const int64_t reads = kMaxSharedReads * (iterations >= kLongColumn ? 2 : 1);
  const int64_t most =
      compact ? per_warp : std::min(kMaxGroup / adjacent, reads * per_warp * per_warp);
  // A warp takes neighbouring steps in any case. More threads must each have work worth merging.
  const int64_t wanted = std::max(
      per_warp,
      PowerOfTwoBelow(std::min(target.resident_threads / points, iterations / kMaxSharedReads)));
  const int64_t threads = std::min({most, wanted, PowerOfTwoBelow(iterations / kMinIterations)});
  return {points, static_cast<int>(threads), static_cast<int>(adjacent)};
}

// Marks the loops that the threads can share.
void ShareLoops(Body& body, int threads) {
  for (Loop& loop : body.loops) {
    if (!IsOutermost(body, loop)) continue;
    // Without neutral inits, each thread starts from a term of its own, and so needs one.
    const auto can_share = [&](const Reduction& reduction) {
      return reduction.neutral_inits || (loop.iterations >= threads && !reduction.terms.empty() &&
                                         reduction.terms[0].guard == kNoNode);
    };
    loop.cooperative = loop.iterations >= std::min<int64_t>(threads, kMaxIterations) &&
                       std::ranges::all_of(loop.reductions, can_share);
  }
}

}  // namespace

std::optional<Part> ReductionPart(const KernelContext& kernel,
                                  std::span<const Traversal> traversals, const Part& plain,
                                  Unrolling unrolling) {
  const GpuTarget& target = kernel.target;
  const bool compact = unrolling == Unrolling::kNone;
  const Instruction* hero = Hero(plain.body);
  const int64_t points = traversals[0].points;
  // Threads that share a point would race with an update in place.
  const auto updates = [](const Traversal& t) { return t.kind == Traversal::Kind::kUpdate; };
  if (hero == nullptr || StepCount(*hero) == 0 || std::ranges::any_of(traversals, updates)) {
    return std::nullopt;
  }
  const bool is_window = hero->op() == Op::kReduceWindow || hero->op() == Op::kConvolution;
  // Neighbouring windows overlap, which makes one thread a point read well enough.
  if (is_window &&
      (points * kWarpSize > target.resident_threads || StepCount(*hero) < kMinWindowSteps)) {
    return std::nullopt;
  }

  const Geometry geometry = GeometryOf(*hero);
  // If a thread needed two vectors of one array, each would use only half of its sectors.
  const auto [bits, widest] = WidthsInLoops(plain.body);
  int64_t lanes =
      std::gcd(geometry.contiguous,
               std::min(kVectorBits / widest, geometry.is_row ? kMaxRowLanes : kMaxColumnLanes));
  while (lanes > 1 && (compact || !IsSmall(plain.body, static_cast<int>(lanes)))) lanes /= 2;

  ReductionSchedule schedule;
  if (geometry.is_row) {
    schedule = RowSchedule(target, points, geometry.steps / lanes, static_cast<int>(lanes) * widest,
                           compact);
  } else {
    // Wide loads are not worth idle threads.
    while (lanes > 1 && (points % lanes != 0 || (points / lanes < kMinGroupsForWideLoads &&
                                                 lanes * bits > kNarrowLoadBits))) {
      lanes /= 2;
    }
    schedule = ColumnSchedule(target, points / lanes, geometry.steps, geometry.contiguous / lanes,
                              static_cast<int>(lanes) * bits, compact);
  }
  const bool shares = schedule.threads_per_point > 1;
  if (!shares && lanes == 1) return std::nullopt;

  const int row_lanes = geometry.is_row ? static_cast<int>(lanes) : 1;
  Body body = BodyOfPoints(kernel, traversals, static_cast<int>(lanes) / row_lanes,
                           {.step_lanes = row_lanes}, shares);
  if (!shares)
    return Part{.schedule = LoopSchedule{schedule.points}, .body = std::move(body), .hero = hero};
  ShareLoops(body, schedule.threads_per_point);
  return Part{.schedule = schedule, .body = std::move(body), .hero = hero};
}

}  // namespace hlokit
