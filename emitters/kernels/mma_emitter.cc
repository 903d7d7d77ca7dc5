// A block computes one square tile of a matrix product on the tensor cores. The operands' tiles
// pass through a ring of stages in shared memory, so that two are on their way while a third is
// multiplied. Each warp sums a rectangle in its registers. The sums then pass through the same
// memory, so that the epilogue is emitted once and stores contiguously.

#include <algorithm>
#include <cmath>
#include <map>
#include <vector>

#include "emitters/kernels/operand_chunks.h"
#include "emitters/kernels/part_emitters.h"
#include "emitters/scalar/convert.h"
#include "support/arithmetic.h"

namespace hlokit {
namespace {

using enum ElementType;

constexpr int kChunkBytes = MmaSchedule::kChunkBytes;
constexpr int kTileBytes = MmaSchedule::kChunksPerTile * kChunkBytes;
constexpr int kStageBytes = 2 * kTileBytes;
constexpr int kRingBytes = MmaSchedule::kStages * kStageBytes;
// The block's warps stand in lines of this many.
constexpr int kWarpsAcross = 4;
// An `mma` takes its operands in blocks of 8 lines and one chunk of steps. Four of them make a
// square, which is a left operand or two right ones.
constexpr int kBlock = 8;
constexpr int kSquare = 2 * kBlock;
// The lanes that share a line of a block.
constexpr int kLanesPerLine = kWarpSize / kBlock;
// The rows of sums that shared memory holds at once.
constexpr int kDrainedRows = 64;
// A larger body is not copied for each of a thread's chunks.
constexpr size_t kSmallOperand = 64;

// The tile of one operand in shared memory. It is stored in strips, which run along the steps or
// along the lines, as the operand's chunks do.
class OperandTile {
 public:
  // `first_line` is that of the tile in the matrix, and `own_line` that of the warp in the tile.
  OperandTile(const Frame& frame, const MmaSchedule& schedule, bool is_left, Value batch,
              Value first_line, Value own_line)
      : frame_(frame),
        builder_(frame.builder),
        schedule_(schedule),
        chunks_(OperandChunks::Of(frame, schedule, is_left, batch, first_line)),
        has_whole_words_(!chunks_.along_steps && schedule.type == kF32),
        chunks_per_strip_(chunks_.chunks_per_strip()),
        thread_(builder_.ThreadId(frame.index_type())),
        own_line_(own_line) {}

  // Fills the tile with the steps from `first_step` on.
  void Fill(Value stage, Value first_step) const {
    const int strips_at_once = frame_.kernel.threads_per_block / chunks_per_strip_;
    const int strips = MmaSchedule::kChunksPerTile / chunks_per_strip_;
    const Value first_strip = Quotient(thread_, chunks_per_strip_);
    const Value chunk = Remainder(thread_, chunks_per_strip_);
    UnrolledFor(frame_.Index(0), strips, strips_at_once,
                chunks_.body.nodes.size() <= kSmallOperand ? strips / strips_at_once : 1, {},
                [&](Value i, Values&) { FillChunk(stage, first_step, first_strip + i, chunk); });
  }

  // Works out, ahead of the loop, where this thread's part of the warp's squares lies.
  void Locate(int lines) {
    const Value lane = Remainder(thread_, kWarpSize);
    if (has_whole_words_) {
      const Value line = own_line_ + Quotient(lane, kLanesPerLine);
      for (int first = 0; first < lines; first += kBlock) {
        places_[first] = OffsetOf(Remainder(lane, kLanesPerLine),
                                  Quotient(line + first, schedule_.chunk_size())) +
                         Remainder(line, schedule_.chunk_size()) * ByteWidth(kF32);
      }
      return;
    }
    // Eight lanes point to each block of a square, and those come line by line, then step by step.
    const Value within = Remainder(lane, kBlock);
    const Value line_block = Remainder(Quotient(lane, kBlock), 2);
    const Value step_block = Quotient(lane, kSquare);
    for (int first = 0; first < (chunks_.along_steps ? chunks_per_strip_ : lines / kBlock);
         first += 2) {
      places_[first] = chunks_.along_steps
                           ? OffsetOf(own_line_ + line_block * kBlock + within, step_block + first)
                           : OffsetOf(step_block * kBlock + within,
                                      Quotient(own_line_, kBlock) + line_block + first);
    }
  }

  // The fragments of the square that starts at that line of the warp's, and that chunk of steps.
  Values LoadSquare(Value stage, int line, int chunk) const {
    const auto address = [&](int place, int strip) {
      return builder_.Advance(builder_.Advance(stage, places_.at(place), 1), frame_.Index(strip),
                              int64_t{chunks_per_strip_} * kChunkBytes);
    };
    const int step = chunk * schedule_.chunk_size();
    if (chunks_.along_steps)
      return builder_.LoadMatrices(address(chunk, line), /*transposed=*/false);
    if (!has_whole_words_)
      return builder_.LoadMatrices(address(line / kBlock, step), /*transposed=*/true);
    Values fragments;
    for (int i = 0; i < 4; ++i)
      fragments.push_back(builder_.Load(
          address(line + i % 2 * kBlock, step + i / 2 * schedule_.chunk_size()), kU32)[0]);
    return fragments;
  }

 private:
  // The chunks of a strip are permuted, so that those which are read together lie in different
  // banks.
  Value OffsetOf(Value strip, Value chunk) const {
    const Value twist = has_whole_words_             ? (strip & 3) * 2
                        : chunks_per_strip_ < kBlock ? strip >> 1 & 3
                                                     : strip & 7;
    return (strip * chunks_per_strip_ + (chunk ^ twist)) * kChunkBytes +
           (chunks_.is_left ? 0 : kTileBytes);
  }

  void FillChunk(Value stage, Value first_step, Value strip, Value place) const {
    OperandChunks::Chunk chunk = chunks_.Emit(first_step, strip, place);
    const Value target = builder_.Advance(stage, OffsetOf(strip, place), 1);
    if (MmaSchedule::IsCopied(chunks_.body)) {
      if (chunk.values.size() > 1) chunk.exists.Add(chunk.values[1]);
      return builder_.CopyAsync(target, chunk.values[0],
                                chunk.OrZero(builder_.Bits(kS32, kChunkBytes)));
    }
    for (Value& value : chunk.values) value = chunk.OrZero(Convert(value, schedule_.type));
    // The tensor cores drop the low bits of a tf32, which may be all that makes it a NaN.
    if (schedule_.type == kF32) {
      for (Value& value : chunk.values)
        value = Select(NotEqual(value, value), value.Real(NAN), value);
    }
    builder_.Store(target, chunk.values);
  }

  const Frame& frame_;
  Builder& builder_;
  const MmaSchedule& schedule_;
  const OperandChunks chunks_;
  // `ldmatrix` can transpose only halves, so such a tile is read by plain loads.
  const bool has_whole_words_;
  const int chunks_per_strip_;
  const Value thread_;
  const Value own_line_;
  // Offsets in a stage, by the constant that is added to the chunk or the line.
  std::map<int, Value> places_;
};

class MmaEmitter {
 public:
  MmaEmitter(const Frame& frame, const MmaSchedule& schedule, Value block)
      : frame_(frame),
        builder_(frame.builder),
        schedule_(schedule),
        size_(schedule.tile_size),
        height_(size_ * kWarpsAcross * kWarpSize / frame.kernel.threads_per_block),
        width_(size_ / kWarpsAcross),
        memory_(builder_.SharedArray(kU8, kRingBytes)),
        thread_(builder_.ThreadId(frame.index_type())) {
    const int64_t row_tiles = CeilDiv(schedule.rows, size_);
    const int64_t column_tiles = CeilDiv(schedule.columns, size_);
    first_column_ = Remainder(block, column_tiles) * size_;
    first_row_ = Remainder(Quotient(block, column_tiles), row_tiles) * size_;
    batch_ = Quotient(block, row_tiles * column_tiles);
    const Value warp = Quotient(thread_, kWarpSize);
    own_row_ = Quotient(warp, kWarpsAcross) * height_;
    own_column_ = Remainder(warp, kWarpsAcross) * width_;
  }

  void Run(const Body& epilogue) const {
    const Values sums = Sum();
    For(frame_.Index(0), frame_.Index(size_), kDrainedRows, {}, [&](Value first, Values&) {
      builder_.Barrier();
      builder_.If(AsUnsigned(own_row_ - first) < kDrainedRows,
                  [&] { PutSums(sums, own_row_ - first); });
      builder_.Barrier();
      Drain(epilogue, first_row_ + first);
    });
  }

 private:
  // Each trip starts to fill one stage, and multiplies the one that was started two trips earlier.
  // The last of the state is the offset of the first.
  Values Sum() const {
    OperandTile left(frame_, schedule_, /*is_left=*/true, batch_, first_row_, own_row_);
    OperandTile right(frame_, schedule_, /*is_left=*/false, batch_, first_column_, own_column_);
    left.Locate(height_);
    right.Locate(width_);
    const int64_t lead = int64_t{MmaSchedule::kStages - 1} * schedule_.steps_per_tile();
    Values state(height_ * width_ / kWarpSize, builder_.Zero(kF32));
    state.push_back(frame_.Index(0));
    return For(
        frame_.Index(0), frame_.Index(schedule_.steps + lead), schedule_.steps_per_tile(), state,
        [&](Value first_step, Values& sums) {
          const Value filled = sums.back();
          sums.pop_back();
          builder_.AwaitCopies(MmaSchedule::kStages - 2);
          builder_.Barrier();
          builder_.If(first_step < schedule_.steps, [&] {
            for (const OperandTile* tile : {&left, &right})
              tile->Fill(builder_.Advance(memory_, filled, 1), first_step);
          });
          builder_.CommitCopies();
          const Value ready =
              Select(filled < kRingBytes - kStageBytes, filled + kStageBytes, frame_.Index(0));
          sums = builder_.IfElse(
              first_step >= lead,
              [&] { return Multiply(left, right, builder_.Advance(memory_, ready, 1), sums); },
              [&] { return sums; });
          sums.push_back(ready);
        });
  }

  // The sums come four to an `mma`, and those row by row.
  Values Multiply(const OperandTile& left, const OperandTile& right, Value stage,
                  Values sums) const {
    for (int chunk = 0; chunk < schedule_.steps_per_tile() / schedule_.chunk_size(); chunk += 2) {
      std::vector<Values> columns;
      for (int column = 0; column < width_; column += kSquare) {
        const Values square = right.LoadSquare(stage, column, chunk);
        columns.insert(columns.end(), {{square[0], square[2]}, {square[1], square[3]}});
      }
      auto* next = sums.begin();
      for (int row = 0; row < height_; row += kSquare) {
        const Values square = left.LoadSquare(stage, row, chunk);
        for (const Values& column : columns)
          next = std::ranges::copy(
                     builder_.MultiplyMatrices(schedule_.type, square, column, {next, 4}), next)
                     .out;
      }
    }
    return sums;
  }

  // The padding of each row keeps the lanes of a store in different banks.
  int pitch() const { return size_ + kBlock; }
  Value SumAddress(Value row, Value column) const {
    return builder_.Advance(memory_, row * pitch() + column, ByteWidth(kF32));
  }

  void PutSums(const Values& sums, Value own_row) const {
    const Value lane = Remainder(thread_, kWarpSize);
    const Value corner = SumAddress(own_row + Quotient(lane, kLanesPerLine),
                                    own_column_ + Remainder(lane, kLanesPerLine) * 2);
    const Value* next = sums.data();
    for (int row = 0; row < height_; row += kSquare) {
      for (int column = 0; column < width_; column += kBlock) {
        for (const int down : {0, kBlock}) {
          builder_.Store(builder_.Advance(corner, frame_.Index((row + down) * pitch() + column),
                                          ByteWidth(kF32)),
                         {next, 2});
          next += 2;
        }
      }
    }
  }

  void Drain(const Body& epilogue, Value first_row) const {
    const int lanes = schedule_.lanes;
    const int groups = size_ / lanes;
    const Value first = Quotient(thread_, groups);
    const Value own_group = Remainder(thread_, groups);
    const Value group = Quotient(first_column_, lanes) + own_group;
    UnrolledFor(frame_.Index(0), kDrainedRows, frame_.kernel.threads_per_block / groups, 1, {},
                [&](Value i, Values&) {
                  const Value row = first_row + first + i;
                  Conjunction inside;
                  if (schedule_.rows % size_ != 0) inside.Add(row < schedule_.rows);
                  if (schedule_.columns % size_ != 0) inside.Add(group < schedule_.columns / lanes);
                  inside.Guard([&] {
                    const Values sums =
                        builder_.Load(SumAddress(first + i, own_group * lanes), kF32, lanes);
                    EmitBody(frame_, epilogue,
                             {.variables = {batch_, row, group},
                              .staged = [&](int lane) { return sums[lane]; }});
                  });
                });
  }

  const Frame& frame_;
  Builder& builder_;
  const MmaSchedule& schedule_;
  const int size_;
  // Of one warp's rectangle.
  const int height_;
  const int width_;
  const Value memory_;
  const Value thread_;
  Value batch_;
  Value first_row_;
  Value first_column_;
  Value own_row_;
  Value own_column_;
};

}  // namespace

void EmitPart(const Frame& frame, const Part& part, const MmaSchedule& schedule, Value block) {
  MmaEmitter(frame, schedule, block).Run(part.body);
}

}  // namespace hlokit
