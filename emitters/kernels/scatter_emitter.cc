#include <optional>
#include <vector>

#include "emitters/kernels/part_emitters.h"
#include "emitters/scalar/convert.h"
#include "emitters/scalar/elementwise.h"
#include "hlo/analysis/combiner.h"

namespace hlokit {
namespace {

using Mode = ScatterSchedule::Mode;

// The elements that a thread has for each target, and where the first of them goes.
struct Update {
  Value is_inside;
  Values offsets;
  // By lane, then by target.
  std::vector<Values> elements;

  // In the order of a body's results.
  Values Joined() const {
    Values all = {is_inside};
    for (size_t i = 0; i < offsets.size(); ++i) {
      all.push_back(offsets[i]);
      for (const Values& lane : elements) all.push_back(lane[i]);
    }
    return all;
  }

  static Update From(const Values& all, int lanes) {
    Update update = {.is_inside = all[0], .elements = std::vector<Values>(lanes)};
    for (size_t i = 1; i < all.size();) {
      update.offsets.push_back(all[i++]);
      for (Values& lane : update.elements) lane.push_back(all[i++]);
    }
    return update;
  }
};

class ScatterEmitter {
 public:
  ScatterEmitter(const Frame& frame, const Body& body, const ScatterSchedule& schedule)
      : frame_(frame),
        builder_(frame.builder),
        body_(body),
        schedule_(schedule),
        combiner_(*schedule.combiner) {}

  // Group `number` of all the windows together.
  void EmitOne(Value number) const {
    const Value window = Quotient(number, schedule_.window);
    Apply(Compute(window, Remainder(number, schedule_.window)));
  }

  // One group of a run of windows. Sorted indices that repeat are neighbours, so they can be
  // combined in registers. If the indices are not sorted after all, the result is still right.
  void EmitRun(Value number) const {
    const Value group = Remainder(number, schedule_.window);
    const Value first = Quotient(number, schedule_.window) * schedule_.run;
    const Value limit = Min(first + schedule_.run, frame_.Index(schedule_.updates));
    Values nothing = {builder_.Zero(ElementType::kPred)};
    for (size_t i = 0; i < schedule_.targets.size(); ++i) {
      nothing.push_back(frame_.Index(0));
      nothing.insert(nothing.end(), schedule_.lanes, builder_.Zero(Target(i).type()));
    }
    const Values last = For(first, limit, 1, nothing, [&](Value window, Values& state) {
      state = Absorb(Update::From(state, schedule_.lanes), Compute(window, group)).Joined();
    });
    Apply(Update::From(last, schedule_.lanes));
  }

 private:
  const GlobalArray& Target(size_t i) const { return frame_.arrays[schedule_.targets[i]]; }

  Update Compute(Value window, Value group) const {
    Update update =
        Update::From(EmitBody(frame_, body_, {.variables = {window, group}}), schedule_.lanes);
    for (Values& lane : update.elements) {
      for (size_t i = 0; i < lane.size(); ++i) lane[i] = Convert(lane[i], Target(i).type());
    }
    return update;
  }

  // Combines `held` into `next` if both go to one place, and applies it otherwise.
  Update Absorb(Update held, Update next) const {
    const Value joins = held.is_inside & next.is_inside & Equal(held.offsets[0], next.offsets[0]);
    for (int lane = 0; lane < schedule_.lanes; ++lane) {
      Values& own = next.elements[lane];
      const Values combined = EmitCombiner(combiner_, held.elements[lane], own);
      for (size_t i = 0; i < own.size(); ++i) own[i] = Select(joins, combined[i], own[i]);
    }
    held.is_inside = held.is_inside & ~joins;
    Apply(held);
    return next;
  }

  void Apply(const Update& update) const {
    builder_.If(update.is_inside, [&] {
      const bool is_alone = schedule_.mode == Mode::kUnique || schedule_.mode == Mode::kSerial;
      if (is_alone) return ApplyAlone(update);
      for (int i = 0; i < std::ssize(update.offsets); ++i) {
        for (int lane = 0; lane < schedule_.lanes; ++lane) {
          ApplyAtomically(i, update.offsets[i], lane, update.elements[lane][i]);
        }
      }
    });
  }

  void ApplyAlone(const Update& update) const {
    std::vector<Values> vectors(update.offsets.size());
    for (size_t i = 0; i < vectors.size(); ++i) {
      vectors[i] = Target(i).Load(update.offsets[i], 0, schedule_.lanes);
    }
    for (int lane = 0; lane < schedule_.lanes; ++lane) {
      Values old;
      for (const Values& vector : vectors) old.push_back(vector[lane]);
      const Values combined = EmitCombiner(combiner_, old, update.elements[lane]);
      for (size_t i = 0; i < vectors.size(); ++i) vectors[i][lane] = combined[i];
    }
    for (size_t i = 0; i < vectors.size(); ++i) Target(i).Store(update.offsets[i], 0, vectors[i]);
  }

  // With several targets, each has a simple op.
  void ApplyAtomically(int i, Value first_offset, int lane, Value element) const {
    const GlobalArray& target = Target(i);
    const Value offset = lane == 0 ? first_offset : first_offset + lane;
    const std::optional<Op> op = SimpleOp(combiner_, i);
    if (op && target.TryAtomic(*op, offset, element)) return;
    if (Overwrites(combiner_, i)) return target.StoreAtomically(offset, element);
    target.UpdateAtomically(offset, [&](Value old) {
      return op ? EmitArithmetic(*op, old, element)
                : EmitCombiner(combiner_, {&old, 1}, {&element, 1})[0];
    });
  }

  const Frame& frame_;
  Builder& builder_;
  const Body& body_;
  const ScatterSchedule& schedule_;
  const Computation& combiner_;
};

}  // namespace

void EmitPart(const Frame& frame, const Part& part, const ScatterSchedule& schedule, Value block) {
  const ScatterEmitter emitter(frame, part.body, schedule);
  ForEachThread(frame, part, block, schedule.threads(), [&](Value thread) {
    if (schedule.mode == Mode::kSorted) {
      emitter.EmitRun(thread);
    } else if (schedule.mode == Mode::kSerial) {
      For(frame.Index(0), frame.Index(schedule.updates * schedule.window), 1, {},
          [&](Value number, Values&) { emitter.EmitOne(number); });
    } else {
      emitter.EmitOne(thread);
    }
  });
}

}  // namespace hlokit
