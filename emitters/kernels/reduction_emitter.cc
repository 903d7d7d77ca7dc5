// Row, multi-row, column and small-column reductions are one arrangement of a block's threads:
//
//   thread = (group * threads_per_point + member) * adjacent_points + column
//   point  = (block * groups_per_block + group) * adjacent_points + column
//
// So the threads of a point are `adjacent_points` lanes apart. Every thread ends up with the
// point's results, since a later loop may need them, as in a softmax.

#include <algorithm>
#include <vector>

#include "emitters/kernels/part_emitters.h"
#include "emitters/scalar/elementwise.h"

namespace hlokit {
namespace {

using enum ElementType;

// The hardware moves 32 bits at a time.
Value Shuffle(Value value, int mask) {
  Builder& builder = value.builder();
  if (IsComplex(value.type())) {
    const Value real = Shuffle(RealPart(value), mask);
    return MakeComplex(real, Shuffle(ImaginaryPart(value), mask));
  }
  const Value bits = AsUnsigned(value);
  Value moved = Cast(builder.ShuffleXor(Cast(bits, kU32), mask), bits.type());
  if (bits.type() == kU64) {
    moved = moved | Cast(builder.ShuffleXor(Cast(bits >> 32, kU32), mask), kU64) << 32;
  }
  return Bitcast(moved, value.type());
}

class Merger {
 public:
  Merger(const Frame& frame, const ReductionSchedule& schedule)
      : builder_(frame.builder),
        schedule_(schedule),
        warps_per_block_(frame.kernel.threads_per_block / kWarpSize) {}

  void operator()(std::span<const Reduction> reductions, std::vector<Values>& accumulators) const {
    ShuffleAll(reductions, schedule_.first_shuffles(), accumulators);
    if (schedule_.warps() == 1) return;
    MergeWarps(reductions, accumulators);
    ShuffleAll(reductions, schedule_.second_shuffles(), accumulators);
  }

 private:
  void ShuffleAll(std::span<const Reduction> reductions, int steps,
                  std::vector<Values>& accumulators) const {
    for (int step = 0; step < steps; ++step) {
      for (size_t i = 0; i < reductions.size(); ++i) {
        Values others;
        for (const Value own : accumulators[i]) {
          others.push_back(Shuffle(own, schedule_.adjacent_points << step));
        }
        accumulators[i] = EmitCombiner(*reductions[i].combiner, accumulators[i], others);
      }
    }
  }

  // Each warp leaves one value a column in shared memory. The lanes of each warp then divide the
  // values of their group among them, in the way that they divided the steps.
  void MergeWarps(std::span<const Reduction> reductions, std::vector<Values>& accumulators) const {
    const int columns = schedule_.adjacent_points;
    const Value thread = builder_.ThreadId(kS32);
    const Value lane = Remainder(thread, kWarpSize);
    const Value warp = Quotient(thread, kWarpSize);
    const auto address = [&](Value array, Value position, Value element) {
      return builder_.Advance(array, position, ByteWidth(element.type()));
    };

    std::vector<Values> arrays(reductions.size());
    for (size_t i = 0; i < reductions.size(); ++i) {
      for (const Value own : accumulators[i]) {
        arrays[i].push_back(builder_.SharedArray(own.type(), int64_t{warps_per_block_} * columns));
      }
    }
    builder_.If(lane < columns, [&] {
      const Value position = warp * columns + lane;
      for (size_t i = 0; i < reductions.size(); ++i) {
        for (size_t j = 0; j < arrays[i].size(); ++j) {
          const Value& own = accumulators[i][j];
          builder_.Store(address(arrays[i][j], position, own), {&own, 1});
        }
      }
    });
    builder_.Barrier();

    const int per_group = schedule_.warps() * columns;
    Value first = Remainder(lane, std::min(per_group, kWarpSize));
    if (schedule_.warps() < warps_per_block_) {
      first = first + Quotient(warp, schedule_.warps()) * per_group;
    }
    for (int read = 0; read < schedule_.shared_reads(); ++read) {
      const Value position = first + read * kWarpSize;
      for (size_t i = 0; i < reductions.size(); ++i) {
        Values others;
        for (size_t j = 0; j < arrays[i].size(); ++j) {
          const Value model = accumulators[i][j];
          others.push_back(builder_.Load(address(arrays[i][j], position, model), model.type())[0]);
        }
        accumulators[i] =
            read == 0 ? others : EmitCombiner(*reductions[i].combiner, accumulators[i], others);
      }
    }
  }

  Builder& builder_;
  const ReductionSchedule schedule_;
  const int warps_per_block_;
};

}  // namespace

void EmitPart(const Frame& frame, const Part& part, const ReductionSchedule& schedule,
              Value block) {
  const int columns = schedule.adjacent_points;
  const int points_per_block = frame.kernel.threads_per_block / schedule.threads_per_point;
  const Value thread = frame.builder.ThreadId(frame.index_type());
  const Value row = Quotient(thread, columns);

  Team team = {.size = schedule.threads_per_point, .member = row, .merge = Merger(frame, schedule)};
  Value point = block * points_per_block;
  if (points_per_block > columns) {
    team.member = Remainder(row, team.size);
    point = point + Quotient(row, team.size) * columns;
  }
  if (columns > 1) point = point + Remainder(thread, columns);
  // Threads past the end repeat the last point, because shuffles and barriers wait for them.
  if (part.blocks * points_per_block != schedule.points) {
    team.has_point.Add(point < schedule.points);
    point = Min(point, frame.Index(schedule.points - 1));
  }
  EmitBody(frame, part.body, {.variables = {point}, .team = &team});
}

}  // namespace hlokit
