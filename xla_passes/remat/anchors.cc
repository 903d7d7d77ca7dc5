#include "xla_passes/remat/anchors.h"

#include <algorithm>
#include <queue>
#include <ranges>
#include <vector>

#include "hlo/analysis/offload.h"

namespace hlokit {
namespace {

// The most operands that one search looks at. A search ends sooner if it reaches a duplicate that
// has an anchor.
constexpr int kMaxOperands = 256;
// The most instructions that an anchor may move back over.
constexpr int kMaxStepsBack = 8;

// By index, the positions in a second valid order, which runs first whatever `order` runs last. An
// instruction can depend on another only if it follows the other in both orders (Veloso and others,
// "FELINE", 2014). That test is exact enough here: a recomputed value runs after its original in
// the first order, and before its original in the second.
std::vector<int> OpposedPositions(const Computation& computation, const Recomputation& found) {
  std::vector<absl::InlinedVector<int, 2>> readers(computation.size());
  std::vector<int> waits_for(computation.size());
  std::priority_queue<int> ready;
  for (const Instruction* instruction : computation.instructions()) {
    const int i = instruction->index();
    for (const Instruction* operand : instruction->operands()) {
      readers[operand->index()].push_back(i);
    }
    waits_for[i] = instruction->operand_count();
  }
  // Values that are not stored go first. Otherwise a duplicate would wait for the weight that it
  // shares with its original.
  const auto offer = [&](int i) {
    const bool is_source = found.values[i].form != Form::kStored;
    ready.push(found.position[i] + (is_source ? computation.size() : 0));
  };
  for (int i = 0; i < computation.size(); ++i) {
    if (waits_for[i] == 0) offer(i);
  }
  std::vector<int> positions(computation.size());
  for (int position = 0; !ready.empty(); ++position) {
    const int i = found.order[ready.top() % computation.size()];
    ready.pop();
    positions[i] = position;
    for (const int reader : readers[i]) {
      if (--waits_for[reader] == 0) offer(reader);
    }
  }
  return positions;
}

class AnchorSearch {
 public:
  AnchorSearch(const Computation& computation, Recomputation& found)
      : computation_(computation),
        found_(found),
        opposed_position_(OpposedPositions(computation, found)),
        first_reader_(computation.size(), kNoInstruction),
        last_read_(computation.size()),
        original_(computation.size(), kNoInstruction) {
    for (const int i : std::views::reverse(found.order)) {
      for (const Instruction* operand : At(i).operands()) {
        first_reader_[operand->index()] = i;
        if (&At(i) == computation.root()) continue;
        last_read_[Input(*operand)] = std::max(last_read_[Input(*operand)], found.position[i]);
      }
    }
    for (const Duplicate& duplicate : found.duplicates) {
      const int previous = PreviousOf(duplicate);
      original_[duplicate.index] =
          original_[previous] == kNoInstruction ? previous : original_[previous];
    }
  }

  void Run() {
    for (Duplicate& duplicate : std::views::reverse(found_.duplicates)) {
      Search(duplicate);
      if (duplicate.anchor == kNoInstruction) continue;
      for (const Instruction* operand : At(duplicate.index).operands()) {
        if (Duplicate* input = DuplicateAt(Input(*operand))) Offer(*input, duplicate.anchor);
      }
    }
    for (Duplicate& duplicate : found_.duplicates) {
      if (duplicate.anchor != kNoInstruction) MoveBack(duplicate);
    }
  }

 private:
  const Instruction& At(int i) const { return *computation_.instructions()[i]; }

  int Input(const Instruction& operand) const {
    return BehindViews(operand, found_.values).index();
  }
  Duplicate* DuplicateAt(int i) const {
    return found_.duplicate_of[i] < 0 ? nullptr : &found_.duplicates[found_.duplicate_of[i]];
  }

  // For a reload that repeats no stored value, the earlier copy is the value that went to the host.
  int PreviousOf(const Duplicate& duplicate) const {
    if (duplicate.previous != kNoInstruction) return duplicate.previous;
    const Instruction* source = At(duplicate.index).operand(0);
    while (MoveOf(*source) != Move::kToHost) source = source->operand(0);
    return source->operand(0)->index();
  }

  bool MayDependOn(int later, int earlier) const {
    return found_.position[earlier] <= found_.position[later] &&
           opposed_position_[earlier] <= opposed_position_[later];
  }

  bool Follows(int candidate, const Duplicate& duplicate) const {
    const Form form = found_.values[found_.values[candidate].value_class].form;
    return form != Form::kFree && form != Form::kGiven &&
           (MayDependOn(candidate, original_[duplicate.index]) ||
            MayDependOn(candidate, PreviousOf(duplicate)));
  }

  bool CanAnchor(int candidate, const Duplicate& duplicate) const {
    return found_.position[candidate] < found_.position[duplicate.index] &&
           DuplicateAt(candidate) == nullptr && At(candidate).shape().is_array() &&
           MoveOf(At(candidate)) == Move::kNone && Follows(candidate, duplicate);
  }

  // Makes `candidate` the anchor, unless the duplicate has a later anchor. Returns whether
  // `candidate` is a valid anchor.
  bool Offer(Duplicate& duplicate, int candidate) const {
    if (!CanAnchor(candidate, duplicate)) return false;
    if (duplicate.anchor == kNoInstruction ||
        found_.position[candidate] > found_.position[duplicate.anchor]) {
      duplicate.anchor = candidate;
    }
    return true;
  }

  void Search(Duplicate& duplicate) const {
    int budget = kMaxOperands;
    for (int i = first_reader_[duplicate.index]; i != kNoInstruction; i = first_reader_[i]) {
      // The results of a computation do not wait for one another.
      if (&At(i) == computation_.root() && At(i).op() == Op::kTuple) return;
      budget -= At(i).operand_count();
      if (budget < 0) return;
      for (const Instruction* operand : At(i).operands()) Offer(duplicate, Input(*operand));
      const Duplicate* reader = DuplicateAt(i);
      if (reader != nullptr && reader->anchor != kNoInstruction &&
          Offer(duplicate, reader->anchor)) {
        return;
      }
    }
  }

  // An anchor stays in memory for as long as the recomputation takes. So if the anchor is a
  // gradient that has only just been widened, the narrow gradient is a better anchor. The narrow
  // gradient must have a later user, though, because XLA removes from a barrier any value that
  // nothing reads from it.
  void MoveBack(Duplicate& duplicate) const {
    int at = duplicate.anchor;
    for (int step = 0; step < kMaxStepsBack && At(at).operand_count() <= kMaxStepsBack; ++step) {
      int source = kNoInstruction;
      for (const Instruction* operand : At(at).operands()) {
        if (!Follows(Input(*operand), duplicate)) continue;
        if (source != kNoInstruction && source != Input(*operand)) return;
        source = Input(*operand);
      }
      if (source == kNoInstruction || !CanAnchor(source, duplicate)) return;
      at = source;
      if (last_read_[at] > found_.position[duplicate.index] &&
          At(at).shape().byte_size() < At(duplicate.anchor).shape().byte_size())
        duplicate.anchor = at;
    }
  }

  const Computation& computation_;
  Recomputation& found_;
  // These four are by instruction index.
  std::vector<int> opposed_position_;
  std::vector<int> first_reader_;
  // The position of the value's last user. The root does not count, since it reads nothing through
  // a barrier.
  std::vector<int> last_read_;
  // The first instruction of a duplicate's value class.
  std::vector<int> original_;
};

}  // namespace

void FindAnchors(const Computation& computation, Recomputation& recomputation) {
  AnchorSearch(computation, recomputation).Run();
}

}  // namespace hlokit
