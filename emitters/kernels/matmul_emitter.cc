// A block computes one square tile of a matrix product. It brings a few steps of both operands into
// shared memory at a time, and each thread sums a small rectangle of the tile in registers. The
// sums then pass through shared memory too, so that the epilogue is emitted once and stores
// contiguously.

#include <algorithm>

#include "emitters/kernels/operand_chunks.h"
#include "emitters/kernels/part_emitters.h"
#include "emitters/scalar/convert.h"
#include "emitters/scalar/elementwise.h"
#include "support/arithmetic.h"

namespace hlokit {
namespace {

// The block's threads stand in lines of this many.
constexpr int kThreadsAcross = 16;

constexpr int kProductsBetweenBranches = 32;

class MatmulEmitter {
 public:
  MatmulEmitter(const Frame& frame, const MatmulSchedule& schedule, Value block)
      : frame_(frame),
        builder_(frame.builder),
        schedule_(schedule),
        size_(schedule.tile_size),
        height_(size_ * kThreadsAcross / frame.kernel.threads_per_block),
        width_(size_ / kThreadsAcross),
        left_(builder_.SharedArray(schedule.type,
                                   int64_t{schedule.steps_per_tile()} * schedule.pitch())),
        right_(builder_.SharedArray(schedule.type,
                                    int64_t{schedule.steps_per_tile()} * schedule.pitch())),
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
    const Values sums = Sum();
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

  // Each trip starts to load one tile, multiplies the one before it, and then puts the new one in
  // its place.
  Values Sum() const {
    const int steps = schedule_.steps_per_tile();
    const Value last_tile = frame_.Index((schedule_.steps - 1) / steps * steps);
    const auto left = OperandChunks::Of(frame_, schedule_, /*is_left=*/true, batch_, first_row_);
    const auto right =
        OperandChunks::Of(frame_, schedule_, /*is_left=*/false, batch_, first_column_);
    const Place left_place = PlaceOf(left);
    const Place right_place = PlaceOf(right);
    const Values zeros(static_cast<size_t>(height_) * width_, builder_.Zero(schedule_.type));
    return For(frame_.Index(0), frame_.Index(schedule_.steps + steps), steps, zeros,
               [&](Value first_step, Values& sums) {
                 const Value next = Min(first_step, last_tile);
                 const OperandChunks::Chunk left_chunk =
                     left.Emit(next, left_place.strip, left_place.chunk);
                 const OperandChunks::Chunk right_chunk =
                     right.Emit(next, right_place.strip, right_place.chunk);
                 const auto multiply = [&] {
                   return UnrolledFor(frame_.Index(0), steps, 1,
                                      kProductsBetweenBranches / (height_ * width_), sums,
                                      [&](Value step, Values& inner) { Accumulate(step, inner); });
                 };
                 sums = builder_.IfElse(first_step > 0, multiply, [&] { return sums; });
                 builder_.Barrier();
                 Conjunction moves;
                 if (frame_.kernel.threads_per_block > MatmulSchedule::kThreads)
                   moves.Add(thread_ < MatmulSchedule::kThreads);
                 moves.Guard([&] {
                   Put(left_chunk, left_place, left.along_steps, left_);
                   Put(right_chunk, right_place, right.along_steps, right_);
                 });
                 builder_.Barrier();
               });
  }

  struct Place {
    Value strip;
    Value chunk;
  };

  // Along the steps, a warp takes two chunks of 16 lines, which go to different banks.
  Place PlaceOf(const OperandChunks& operand) const {
    const Value thread = Remainder(thread_, MatmulSchedule::kThreads);
    const int chunks = operand.chunks_per_strip();
    if (!operand.along_steps) return {Quotient(thread, chunks), Remainder(thread, chunks)};
    const int lines = kWarpSize / 2;
    return {Quotient(thread, int64_t{lines} * chunks) * lines + Remainder(thread, lines),
            Remainder(Quotient(thread, lines), chunks)};
  }

  // A tile has a line for each step.
  void Put(const OperandChunks::Chunk& chunk, Place place, bool along_steps, Value tile) const {
    Values elements;
    for (const Value value : chunk.values)
      elements.push_back(chunk.OrZero(Convert(value, schedule_.type)));
    const Value first = place.chunk * schedule_.chunk_size();
    const Value corner = Address(tile, along_steps ? first * schedule_.pitch() + place.strip
                                                   : place.strip * schedule_.pitch() + first);
    const int lanes =
        along_steps ? 1 : std::min(schedule_.chunk_size(), 16 / ByteWidth(schedule_.type));
    for (int i = 0; i < schedule_.chunk_size(); i += lanes)
      builder_.Store(Address(corner, frame_.Index(along_steps ? i * schedule_.pitch() : i)),
                     std::span(elements).subspan(i, lanes));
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
    const Value first = Quotient(thread_, size_);
    const Value fast = Remainder(thread_, size_);
    UnrolledFor(frame_.Index(0), size_, frame_.kernel.threads_per_block / size_, 1, {},
                [&](Value i, Values&) {
                  const Value slow = first + i;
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
