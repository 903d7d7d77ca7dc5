// One pass of the network in xla_passes/common/sort_network.h.

#include <vector>

#include "emitters/kernels/part_emitters.h"
#include "emitters/scalar/elementwise.h"
#include "support/arithmetic.h"

namespace hlokit {
namespace {

struct Pair {
  Value low;
  Value high;
};

// Comparator number `slot` of the step that spans `distance`. The first step of a merge mirrors.
Pair PairOf(Value slot, Value distance, Value mirrors) {
  const Value below = distance - 1;
  const Value low = slot + (slot & ~below);
  return {low, low ^ Select(mirrors, distance + below, distance)};
}

class SortEmitter {
 public:
  SortEmitter(const Frame& frame, const Body& reader, const SortSchedule& schedule)
      : frame_(frame),
        builder_(frame.builder),
        reader_(reader),
        schedule_(schedule),
        pass_(schedule.pass) {}

  // One comparator of a step in global memory.
  void EmitStep(Value number) const {
    const Value row = Quotient(number, schedule_.pairs_per_row());
    const Value mirrors =
        builder_.Bits(ElementType::kPred, pass_.distance * 2 == pass_.last_merge ? 1 : 0);
    const Pair pair =
        PairOf(Remainder(number, schedule_.pairs_per_row()), frame_.Index(pass_.distance), mirrors);
    builder_.If(pair.high < schedule_.length, [&] {
      const Values low = Read(row, pair.low);
      const Values high = Read(row, pair.high);
      builder_.If(AreOutOfOrder(low, high), [&] {
        Write(row, pair.low, high);
        Write(row, pair.high, low);
      });
    });
  }

  void EmitTiles(Value block) {
    const int elements = pass_.tile * pass_.tiles_per_block;
    first_ = block * elements;
    for (const NodeId result : reader_.results) {
      types_.push_back(reader_.nodes[result].type);
      arrays_.push_back(builder_.SharedArray(types_.back(), elements));
    }
    ForEachSlot(elements, [&](Value slot) {
      IfPresent(slot, [&](Value row, Value position) { StoreShared(slot, Read(row, position)); });
    });
    builder_.Barrier();
    if (pass_.steps() > 0) EmitSharedSteps(elements / 2);
    ForEachSlot(elements, [&](Value slot) {
      IfPresent(slot, [&](Value row, Value position) { Write(row, position, LoadShared(slot)); });
    });
  }

 private:
  void EmitSharedSteps(int pairs) const {
    const Value tile = frame_.Index(pass_.tile);
    const Value first_merge = frame_.Index(pass_.first_merge);
    builder_.DoWhile({first_merge, Min(first_merge, tile) >> 1}, [&](Values& state) {
      const Value merge = state[0];
      const Value distance = state[1];
      const Value mirrors = Equal(distance + distance, merge);
      ForEachSlot(pairs, [&](Value slot) {
        const Pair pair = PairOf(slot, distance, mirrors);
        IfPresent(pair.high, [&](Value, Value) { OrderShared(pair); });
      });
      builder_.Barrier();
      const Value is_done = Equal(distance, 1);
      const Value goes_on = ~is_done;
      state[0] = Select(is_done, merge + merge, merge);
      state[1] = Select(is_done, merge, distance >> 1);
      return goes_on | (merge < pass_.last_merge);
    });
  }

  void OrderShared(Pair pair) const {
    const Values low = LoadShared(pair.low);
    const Values high = LoadShared(pair.high);
    builder_.If(AreOutOfOrder(low, high), [&] {
      StoreShared(pair.low, high);
      StoreShared(pair.high, low);
    });
  }

  void ForEachSlot(int count, absl::FunctionRef<void(Value)> visit) const {
    const int threads = frame_.kernel.threads_per_block;
    const Value thread = builder_.ThreadId(frame_.index_type());
    if (count <= threads) return builder_.If(thread < count, [&] { visit(thread); });
    For(thread, frame_.Index(count), threads, {}, [&](Value slot, Values&) { visit(slot); });
  }

  // Rows are laid end to end, each padded to whole tiles.
  void IfPresent(Value slot, absl::FunctionRef<void(Value row, Value position)> visit) const {
    const int64_t padded = CeilDiv(schedule_.length, pass_.tile) * pass_.tile;
    const Value number = first_ + slot;
    const Value row = Quotient(number, padded);
    const Value position = Remainder(number, padded);
    Conjunction present;
    if (pass_.tiles_per_block > 1) present.Add(row < schedule_.rows);
    if (padded != schedule_.length) present.Add(position < schedule_.length);
    present.Guard([&] { visit(row, position); });
  }

  // The last array has each element's original position, which breaks ties: every sort is stable.
  Value AreOutOfOrder(const Values& low, const Values& high) const {
    const auto less = [&](const Values& a, const Values& b) {
      Values arguments;
      for (size_t i = 0; i + 1 < a.size(); ++i) arguments.insert(arguments.end(), {a[i], b[i]});
      return EmitScalarComputation(*schedule_.comparator, arguments)[0];
    };
    const Value descends = less(high, low);
    const Value ascends = less(low, high);
    return Select(Equal(descends, ascends), high.back() < low.back(), descends);
  }

  Values Read(Value row, Value position) const {
    return EmitBody(frame_, reader_, {.variables = {row, position}});
  }

  void Write(Value row, Value position, const Values& elements) const {
    const Values offsets = EmitBody(frame_, schedule_.offsets, {.variables = {row, position}});
    for (size_t i = 0; i < elements.size(); ++i) {
      if (schedule_.targets[i] >= 0) {
        frame_.arrays[schedule_.targets[i]].Store(offsets[i], 0, {&elements[i], 1});
      }
    }
  }

  Value SharedAddress(size_t i, Value slot) const {
    return builder_.Advance(arrays_[i], slot, ByteWidth(types_[i]));
  }

  Values LoadShared(Value slot) const {
    Values elements;
    for (size_t i = 0; i < arrays_.size(); ++i) {
      elements.push_back(builder_.Load(SharedAddress(i, slot), types_[i])[0]);
    }
    return elements;
  }

  void StoreShared(Value slot, const Values& elements) const {
    for (size_t i = 0; i < arrays_.size(); ++i) {
      builder_.Store(SharedAddress(i, slot), {&elements[i], 1});
    }
  }

  const Frame& frame_;
  Builder& builder_;
  const Body& reader_;
  const SortSchedule& schedule_;
  const SortPass& pass_;
  // The number of the block's first element.
  Value first_;
  std::vector<ElementType> types_;
  Values arrays_;
};

}  // namespace

void EmitPart(const Frame& frame, const Part& part, const SortSchedule& schedule, Value block) {
  SortEmitter emitter(frame, part.body, schedule);
  if (schedule.pass.distance == 0) return emitter.EmitTiles(block);
  ForEachThread(frame, part, block, schedule.rows * schedule.pairs_per_row(),
                [&](Value number) { emitter.EmitStep(number); });
}

}  // namespace hlokit
