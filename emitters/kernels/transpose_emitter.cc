// A block moves one tile. It lies in shared memory as the input has it, a line for each column,
// with padding after each group of `lanes` lines:
//
//   position = column / lanes * pitch + (column % lanes * tile_size + row) * depth + d
//
// Threads fill it along those lines and drain it across them, so both sides of global memory are
// contiguous, and the padding keeps the threads that go across in different banks.

#include <algorithm>
#include <vector>

#include "emitters/kernels/part_emitters.h"
#include "support/arithmetic.h"

namespace hlokit {
namespace {

// One of the tile's two directions.
struct Side {
  // The extent of the whole array, and where this block's tile begins.
  int64_t extent;
  Value origin;
};

// Where a thread is in one round of a sweep.
struct Place {
  // In the tile. `group` counts groups of `lanes` elements along the side that threads follow. The
  // line is `first_line + lines_done`, and the second of those is a multiple of `lanes`.
  Value group;
  Value depth;
  Value first_line;
  Value lines_done;
  // In the array, again in groups and lines.
  Value along;
  Value across;
};

// A narrow integer would otherwise fill its byte with its sign, for nothing.
ElementType StagedType(ElementType type) {
  return IsInteger(type) ? UnsignedType(BitWidth(type)) : type;
}

class TransposeEmitter {
 public:
  TransposeEmitter(const Frame& frame, const TransposeSchedule& schedule, Value block)
      : frame_(frame),
        builder_(frame.builder),
        schedule_(schedule),
        size_(schedule.tile_size),
        lanes_(schedule.lanes) {
    const int64_t row_tiles = CeilDiv(schedule.rows, size_);
    const int64_t column_tiles = CeilDiv(schedule.columns, size_);
    rows_ = {schedule.rows, Remainder(block, row_tiles) * size_};
    columns_ = {schedule.columns, Remainder(Quotient(block, row_tiles), column_tiles) * size_};
    batch_ = Quotient(block, row_tiles * column_tiles);
    for (size_t i = 0; i < schedule.fill.results.size(); i += lanes_) {
      const ElementType type = schedule.fill.nodes[schedule.fill.results[i]].type;
      tiles_.push_back({builder_.SharedArray(type, schedule.tile_elements(type)), type});
    }
  }

  void Run(const Body& drain) const {
    Sweep(rows_, columns_, schedule_.fill_copies, [&](const Place& place) { Fill(place); });
    builder_.Barrier();
    Sweep(columns_, rows_, 1, [&](const Place& place) { Drain(drain, place); });
  }

 private:
  struct Tile {
    Value memory;
    ElementType type;
  };

  // The part that changes from round to round is added last, to become an instruction's immediate.
  Value Address(const Tile& tile, Value fixed, Value changing) const {
    const int bytes = ByteWidth(tile.type);
    return builder_.Advance(builder_.Advance(tile.memory, fixed, bytes), changing, bytes);
  }

  void Fill(const Place& place) const {
    Values elements = EmitBody(frame_, schedule_.fill,
                               {.variables = {batch_, place.along, place.across, place.depth}});
    for (Value& element : elements) element = Bitcast(element, StagedType(element.type()));
    const Value row = Remainder(place.first_line, lanes_) * size_ + place.group * lanes_;
    for (size_t i = 0; i < tiles_.size(); ++i) {
      const int pitch = schedule_.pitch(tiles_[i].type);
      const Value fixed =
          Quotient(place.first_line, lanes_) * pitch + row * schedule_.depth + place.depth;
      builder_.Store(Address(tiles_[i], fixed, Quotient(place.lines_done, lanes_) * pitch),
                     std::span(elements).subspan(i * lanes_, lanes_));
    }
  }

  void Drain(const Body& drain, const Place& place) const {
    const auto staged = [&](int number) {
      const Tile& tile = tiles_[number / lanes_];
      const Value fixed = place.group * schedule_.pitch(tile.type) +
                          place.first_line * schedule_.depth + place.depth;
      const Value changing = (place.lines_done + number % lanes_ * size_) * schedule_.depth;
      const Value address = Address(tile, fixed, changing);
      return Bitcast(builder_.Load(address, StagedType(tile.type))[0], tile.type);
    };
    EmitBody(frame_, drain,
             {.variables = {batch_, place.across, place.along, place.depth}, .staged = staged});
  }

  // Visits the places of the tile that are inside the array, consecutive threads going `along`. A
  // line is `depth` times as long as a row of threads, so that no warp spans two.
  void Sweep(Side along, Side across, int copies,
             absl::FunctionRef<void(const Place&)> visit) const {
    const int abreast = size_ / lanes_;
    const Value thread = builder_.ThreadId(frame_.index_type());
    Repeat(int64_t{abreast} * schedule_.depth, abreast, [&](Value start) {
      const Value in_line = start + Remainder(thread, abreast);
      Place place = {.group = Quotient(in_line, schedule_.depth),
                     .depth = Remainder(in_line, schedule_.depth),
                     .first_line = Quotient(thread, abreast)};
      place.along = Quotient(along.origin, lanes_) + place.group;
      Conjunction inside;
      if (along.extent % size_ != 0) inside.Add(place.along < along.extent / lanes_);
      if (LinesPerRound() > size_) inside.Add(place.first_line < size_);
      inside.Guard([&] { SweepLines(across, copies, place, visit); });
    });
  }

  void SweepLines(Side across, int copies, Place place,
                  absl::FunctionRef<void(const Place&)> visit) const {
    const int step = LinesPerRound();
    const int64_t needed = CeilDiv(std::min<int64_t>(size_, across.extent), step);
    const int64_t unrolled = std::min<int64_t>(needed, copies);
    const int64_t rounds = CeilDiv(needed, unrolled) * unrolled;
    // The last tile has so many lines; in the rounds before that, no thread can be outside.
    const int64_t certain = (across.extent - 1) % size_ + 1;
    const Value first = across.origin + place.first_line;
    Repeat(rounds * step, unrolled * step, [&](Value start) {
      for (int64_t copy = 0; copy < unrolled; ++copy) {
        place.lines_done = start + copy * step;
        place.across = first + place.lines_done;
        const int64_t end = std::min<int64_t>((rounds - unrolled + copy + 1) * step, size_);
        Conjunction inside;
        if (end > certain) inside.Add(place.across < across.extent);
        inside.Guard([&] { visit(place); });
      }
    });
  }

  int LinesPerRound() const { return frame_.kernel.threads_per_block * lanes_ / size_; }

  // For 0, stride, ... below `limit`.
  void Repeat(int64_t limit, int64_t stride, absl::FunctionRef<void(Value)> body) const {
    if (limit <= stride) return body(frame_.Index(0));
    For(frame_.Index(0), frame_.Index(limit), stride, {}, [&](Value i, Values&) { body(i); });
  }

  const Frame& frame_;
  Builder& builder_;
  const TransposeSchedule& schedule_;
  const int size_;
  const int lanes_;
  Side rows_;
  Side columns_;
  Value batch_;
  std::vector<Tile> tiles_;
};

}  // namespace

void EmitPart(const Frame& frame, const Part& part, const TransposeSchedule& schedule,
              Value block) {
  TransposeEmitter(frame, schedule, block).Run(part.body);
}

}  // namespace hlokit
