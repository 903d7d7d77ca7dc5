// A block computes one square tile of a matrix product. It brings a few steps of both operands into
// shared memory at a time, and each thread sums a small rectangle of the tile in registers. The
// sums then pass through shared memory too, so that the epilogue is emitted once and stores
// contiguously.

#include <algorithm>

#include "emitters/kernels/part_emitters.h"
#include "emitters/scalar/convert.h"
#include "emitters/scalar/elementwise.h"
#include "support/arithmetic.h"

namespace hlokit {
namespace {

// The block's threads stand in lines of this many.
constexpr int kThreadsAcross = 16;
constexpr int kSteps = MatmulSchedule::kStepsPerTile;

constexpr int kProductsBetweenBranches = 32;
// A thread stages up to this many elements at once, unless an operand's body has more nodes.
constexpr int kStagedAtOnce = 4;
constexpr size_t kSmallOperand = 32;

class MatmulEmitter {
 public:
  MatmulEmitter(const Frame& frame, const MatmulSchedule& schedule, Value block)
      : frame_(frame),
        builder_(frame.builder),
        schedule_(schedule),
        size_(schedule.tile_size),
        height_(size_ * kThreadsAcross / frame.kernel.threads_per_block),
        width_(size_ / kThreadsAcross),
        left_(builder_.SharedArray(schedule.type, int64_t{kSteps} * schedule.pitch())),
        right_(builder_.SharedArray(schedule.type, int64_t{kSteps} * schedule.pitch())),
        sums_(builder_.SharedArray(schedule.type, int64_t{size_} * (size_ + 1))),
        thread_(builder_.ThreadId(frame.index_type())) {
    const int64_t row_tiles = CeilDiv(schedule.rows, size_);
    const int64_t column_tiles = CeilDiv(schedule.columns, size_);
    first_column_ = Remainder(block, column_tiles) * size_;
    first_row_ = Remainder(Quotient(block, column_tiles), row_tiles) * size_;
    batch_ = Quotient(block, row_tiles * column_tiles);
    own_row_ = Quotient(thread_, kThreadsAcross) * height_;
    own_column_ = Remainder(thread_, kThreadsAcross) * width_;
  }

  void Run(const Body& epilogue) const {
    const Values zeros(static_cast<size_t>(height_) * width_, builder_.Zero(schedule_.type));
    const Values sums = For(
        frame_.Index(0), frame_.Index(schedule_.steps), kSteps, zeros,
        [&](Value first_step, Values& state) {
          Stage(/*is_left=*/true, first_step);
          Stage(/*is_left=*/false, first_step);
          builder_.Barrier();
          state = UnrolledFor(frame_.Index(0), kSteps, 1,
                              std::min(kSteps, kProductsBetweenBranches / (height_ * width_)),
                              state, [&](Value step, Values& inner) { Accumulate(step, inner); });
          builder_.Barrier();
        });
    for (int i = 0; i < std::ssize(sums); ++i) {
      builder_.Store(SumAddress(own_row_ + i / width_, own_column_ + i % width_), {&sums[i], 1});
    }
    builder_.Barrier();
    Drain(epilogue);
  }

 private:
  Value Address(Value array, Value position) const {
    return builder_.Advance(array, position, ByteWidth(schedule_.type));
  }
  Value SumAddress(Value row, Value column) const {
    return Address(sums_, row * (size_ + 1) + column);
  }

  // Visits a grid of `slow` times `fast` places, which the block's size divides.
  void Sweep(int slow, int fast, int copies,
             absl::FunctionRef<void(Value slow, Value fast)> visit) const {
    const Value first = Quotient(thread_, fast);
    const Value across = Remainder(thread_, fast);
    UnrolledFor(frame_.Index(0), slow, frame_.kernel.threads_per_block / fast, copies, {},
                [&](Value i, Values&) { visit(i + first, across); });
  }

  // Fills an operand's tile, a line for each step, with zeros outside the matrix.
  void Stage(bool is_left, Value first_step) const {
    const bool along_steps = is_left ? schedule_.left_along_steps : schedule_.right_along_steps;
    const Body& operand = is_left ? schedule_.left : schedule_.right;
    const int copies = operand.nodes.size() <= kSmallOperand ? kStagedAtOnce : 1;
    Sweep(along_steps ? size_ : kSteps, along_steps ? kSteps : size_, copies,
          [&](Value slow, Value fast) {
            const Value own_step = along_steps ? fast : slow;
            const Value place = along_steps ? slow : fast;
            const Value step = first_step + own_step;
            const Value line = (is_left ? first_row_ : first_column_) + place;
            const Value unused = frame_.Index(0);
            const auto compute = [&] {
              const Values variables = {batch_, is_left ? line : unused, is_left ? unused : line,
                                        step};
              return Values{
                  Convert(EmitBody(frame_, operand, {.variables = variables})[0], schedule_.type)};
            };
            Conjunction inside;
            if (const int64_t lines = is_left ? schedule_.rows : schedule_.columns;
                lines % size_ != 0) {
              inside.Add(line < lines);
            }
            if (schedule_.steps % kSteps != 0) inside.Add(step < schedule_.steps);
            const Values element =
                inside.is_true() ? compute() : builder_.IfElse(inside.value(), compute, [&] {
                  return Values{builder_.Zero(schedule_.type)};
                });
            builder_.Store(Address(is_left ? left_ : right_, own_step * schedule_.pitch() + place),
                           element);
          });
  }

  Values LoadLine(Value array, Value position, int count) const {
    const int lanes = std::min(count, 16 / ByteWidth(schedule_.type));
    Values line;
    for (int i = 0; i < count; i += lanes) {
      const Values some = builder_.Load(Address(array, position + i), schedule_.type, lanes);
      line.insert(line.end(), some.begin(), some.end());
    }
    return line;
  }

  void Accumulate(Value step, Values& sums) const {
    const Value line = step * schedule_.pitch();
    const Values left = LoadLine(left_, line + own_row_, height_);
    const Values right = LoadLine(right_, line + own_column_, width_);
    for (int i = 0; i < std::ssize(sums); ++i) {
      sums[i] = EmitMultiplyAdd(sums[i], left[i / width_], right[i % width_]);
    }
  }

  void Drain(const Body& epilogue) const {
    Sweep(size_, size_, 1, [&](Value slow, Value fast) {
      const Value own_row = schedule_.result_along_rows ? fast : slow;
      const Value own_column = schedule_.result_along_rows ? slow : fast;
      const Value row = first_row_ + own_row;
      const Value column = first_column_ + own_column;
      Conjunction inside;
      if (schedule_.rows % size_ != 0) inside.Add(row < schedule_.rows);
      if (schedule_.columns % size_ != 0) inside.Add(column < schedule_.columns);
      inside.Guard([&] {
        const auto sum = [&](int) {
          return builder_.Load(SumAddress(own_row, own_column), schedule_.type)[0];
        };
        EmitBody(frame_, epilogue, {.variables = {batch_, row, column}, .staged = sum});
      });
    });
  }

  const Frame& frame_;
  Builder& builder_;
  const MatmulSchedule& schedule_;
  const int size_;
  // Of one thread's rectangle.
  const int height_;
  const int width_;
  const Value left_;
  const Value right_;
  const Value sums_;
  const Value thread_;
  Value batch_;
  Value first_row_;
  Value first_column_;
  Value own_row_;
  Value own_column_;
};

}  // namespace

void EmitPart(const Frame& frame, const Part& part, const MatmulSchedule& schedule, Value block) {
  MatmulEmitter(frame, schedule, block).Run(part.body);
}

}  // namespace hlokit
