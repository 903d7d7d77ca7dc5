// A block moves one tile. It lies in shared memory as the input has it, a padded line a column:
//
//   position = column * pitch + row * depth + d
//
// Threads fill it along those lines and drain it across them, so both sides of global memory are
// contiguous, and the padding keeps the threads that go across in different banks.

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

// A place in the tile. `group` counts groups of `lanes` elements along the side that threads
// follow.
struct Place {
  Value group;
  Value line;
  Value depth;
};

class TransposeEmitter {
 public:
  TransposeEmitter(const Frame& frame, const TransposeSchedule& schedule, Value block)
      : frame_(frame), builder_(frame.builder), schedule_(schedule) {
    const int64_t row_tiles = CeilDiv(schedule.rows, schedule.tile_size);
    const int64_t column_tiles = CeilDiv(schedule.columns, schedule.tile_size);
    rows_ = {schedule.rows, Remainder(block, row_tiles) * schedule.tile_size};
    columns_ = {schedule.columns,
                Remainder(Quotient(block, row_tiles), column_tiles) * schedule.tile_size};
    batch_ = Quotient(block, row_tiles * column_tiles);
    for (size_t i = 0; i < schedule.fill.results.size(); i += schedule.lanes) {
      const ElementType type = schedule.fill.nodes[schedule.fill.results[i]].type;
      tiles_.push_back(
          {builder_.SharedArray(type, int64_t{schedule.tile_size} * schedule.pitch(type)), type});
    }
  }

  void Run(const Body& drain) const {
    const int lanes = schedule_.lanes;
    Sweep(rows_, columns_, [&](Place place, Value along, Value across) {
      const Values elements =
          EmitBody(frame_, schedule_.fill, {.variables = {batch_, along, across, place.depth}});
      for (int i = 0; i < std::ssize(elements); ++i) {
        builder_.Store(Address(i / lanes, place.group * lanes + i % lanes, place.line, place.depth),
                       {&elements[i], 1});
      }
    });
    builder_.Barrier();
    Sweep(columns_, rows_, [&](Place place, Value along, Value across) {
      const auto staged = [&](int i) {
        const Value address =
            Address(i / lanes, place.line, place.group * lanes + i % lanes, place.depth);
        return builder_.Load(address, tiles_[i / lanes].type)[0];
      };
      EmitBody(frame_, drain,
               {.variables = {batch_, across, along, place.depth}, .staged = staged});
    });
  }

 private:
  struct Tile {
    Value memory;
    ElementType type;
  };

  Value Address(int number, Value row, Value column, Value depth) const {
    const Tile& tile = tiles_[number];
    const Value position = column * schedule_.pitch(tile.type) + row * schedule_.depth + depth;
    return builder_.Advance(tile.memory, position, ByteWidth(tile.type));
  }

  // Visits the places of the tile that are inside the array, consecutive threads going `along`.
  // `visit` also gets the two coordinates in the array.
  void Sweep(Side along, Side across, absl::FunctionRef<void(Place, Value, Value)> visit) const {
    const int size = schedule_.tile_size;
    const int threads = frame_.kernel.threads_per_block;
    const int per_line = size / schedule_.lanes * schedule_.depth;
    const Value thread = builder_.ThreadId(frame_.index_type());
    // Where the block covers whole lines, only the line changes from one round to the next.
    const bool whole_lines = threads % per_line == 0;
    const int rounds = static_cast<int>(CeilDiv(int64_t{per_line} * size, threads));

    For(frame_.Index(0), frame_.Index(rounds), 1, {}, [&](Value round, Values&) {
      const Value slot = whole_lines ? thread : round * threads + thread;
      const Value in_line = Remainder(slot, per_line);
      Place place = {Quotient(in_line, schedule_.depth), Quotient(slot, per_line),
                     Remainder(in_line, schedule_.depth)};
      if (whole_lines) place.line = place.line + round * (threads / per_line);
      const Value along_index = Quotient(along.origin, schedule_.lanes) + place.group;
      const Value across_index = across.origin + place.line;

      Conjunction inside;
      if (per_line * size % threads != 0) inside.Add(place.line < size);
      if (along.extent % size != 0) inside.Add(along_index < along.extent / schedule_.lanes);
      if (across.extent % size != 0) inside.Add(across_index < across.extent);
      inside.Guard([&] { visit(place, along_index, across_index); });
    });
  }

  const Frame& frame_;
  Builder& builder_;
  const TransposeSchedule& schedule_;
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
