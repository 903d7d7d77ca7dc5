#include <optional>

#include "emitters/kernels/part_emitters.h"
#include "emitters/scalar/convert.h"
#include "emitters/scalar/elementwise.h"
#include "xla_passes/plan/combiner.h"

namespace hlokit {
namespace {

using Mode = ScatterSchedule::Mode;

// One element for each target, and where it goes.
struct Update {
  Value is_inside;
  Values offsets;
  Values elements;

  Values Joined() const {
    Values all = {is_inside};
    for (size_t i = 0; i < offsets.size(); ++i) all.insert(all.end(), {offsets[i], elements[i]});
    return all;
  }

  static Update From(const Values& all) {
    Update update = {.is_inside = all[0]};
    for (size_t i = 1; i < all.size(); i += 2) {
      update.offsets.push_back(all[i]);
      update.elements.push_back(all[i + 1]);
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

  // Element `number` of all the windows together.
  void EmitOne(Value number) const {
    const Value window = Quotient(number, schedule_.window);
    Apply(Compute(window, Remainder(number, schedule_.window)));
  }

  // One element of a run of windows. Sorted indices that repeat are neighbours, so they can be
  // combined in registers. If the indices are not sorted after all, the result is still right.
  void EmitRun(Value number) const {
    const Value element = Remainder(number, schedule_.window);
    const Value first = Quotient(number, schedule_.window) * schedule_.run;
    const Value limit = Min(first + schedule_.run, frame_.Index(schedule_.updates));
    Update nothing = {.is_inside = builder_.Zero(ElementType::kPred)};
    for (size_t i = 0; i < schedule_.targets.size(); ++i) {
      nothing.offsets.push_back(frame_.Index(0));
      nothing.elements.push_back(builder_.Zero(Target(i).type()));
    }
    Apply(Update::From(For(first, limit, 1, nothing.Joined(), [&](Value window, Values& state) {
      Update held = Update::From(state);
      Update next = Compute(window, element);
      const Value joins = held.is_inside & next.is_inside & Equal(held.offsets[0], next.offsets[0]);
      const Values combined = EmitCombiner(combiner_, held.elements, next.elements);
      for (size_t i = 0; i < combined.size(); ++i) {
        next.elements[i] = Select(joins, combined[i], next.elements[i]);
      }
      held.is_inside = held.is_inside & ~joins;
      Apply(held);
      state = next.Joined();
    })));
  }

 private:
  const GlobalArray& Target(size_t i) const { return frame_.arrays[schedule_.targets[i]]; }

  Update Compute(Value window, Value element) const {
    Update update = Update::From(EmitBody(frame_, body_, {.variables = {window, element}}));
    for (size_t i = 0; i < update.elements.size(); ++i) {
      update.elements[i] = Convert(update.elements[i], Target(i).type());
    }
    return update;
  }

  void Apply(const Update& update) const {
    builder_.If(update.is_inside, [&] {
      const bool is_alone = schedule_.mode == Mode::kUnique || schedule_.mode == Mode::kSerial;
      if (is_alone) return ApplyAlone(update);
      for (size_t i = 0; i < update.offsets.size(); ++i) {
        ApplyAtomically(static_cast<int>(i), update.offsets[i], update.elements[i]);
      }
    });
  }

  void ApplyAlone(const Update& update) const {
    Values old;
    for (size_t i = 0; i < update.offsets.size(); ++i) {
      old.push_back(Target(i).Load(update.offsets[i], 0, 1)[0]);
    }
    const Values combined = EmitCombiner(combiner_, old, update.elements);
    for (size_t i = 0; i < combined.size(); ++i) {
      Target(i).Store(update.offsets[i], 0, {&combined[i], 1});
    }
  }

  // With several targets, each has a simple op.
  void ApplyAtomically(int i, Value offset, Value element) const {
    const GlobalArray& target = Target(i);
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
