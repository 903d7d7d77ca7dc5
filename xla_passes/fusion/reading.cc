#include "xla_passes/fusion/reading.h"

#include <algorithm>

#include "hlo/analysis/folds.h"

namespace hlokit {
namespace {

using Access = Reading::Access;
using Kind = Fusibility::Kind;

// Windows of 3x3 with a stride of 2 read each element 2.25 times. Wider ones count as a prologue.
constexpr double kMaxWindowOverlap = 2.5;
// A normalization reads its mean in a few passes over the row.
constexpr double kMaxPassesOverRow = 8;

// A number for an index that is first needed at `instruction`. Results have the number 0.
int64_t NewIndexNumber(const Instruction& instruction, int which) {
  return (int64_t{instruction.index()} << 32) + which + 1;
}

// The evaluations of an operand for each element of `user`.
double ReadsPerElement(const Instruction& user, Kind kind, int i) {
  const Instruction& operand = *user.operand(i);
  if (user.op() == Op::kConcatenate) return ElementsOf(operand) / ElementsOf(user);
  if (i > 0 && (kind == Kind::kUpdate || user.op() == Op::kScatter)) {
    const Instruction& updates =
        user.op() == Op::kScatter ? *user.operands().back() : *user.operand(1);
    return ElementsOf(updates) / ElementsOf(user);
  }
  return static_cast<double>(std::max<int64_t>(StepCount(user), 1));
}

Access AccessOfOperand(const Instruction& user, Kind kind, int i, double repeats) {
  const Op op = user.op();
  const bool is_whole = ElementsOf(*user.operand(i)) == ElementsOf(user);
  if (kind == Kind::kContraction) return Access::kPrologue;
  if (kind == Kind::kFold && op == Op::kReduceWindow && repeats > kMaxWindowOverlap) {
    return Access::kPrologue;
  }
  if (kind == Kind::kUpdate && is_whole && i < std::max(user.operand_count() / 2, 1)) {
    return Access::kTarget;
  }
  const bool is_in_order = op == Op::kTranspose || op == Op::kReduce || kind == Kind::kUpdate;
  return is_in_order ? Access::kInOrder : Access::kAnyhow;
}

}  // namespace

Reading CombineReadings(std::span<Reading> readings, const Instruction& instruction) {
  std::ranges::sort(readings, [](const Reading& a, const Reading& b) {
    return a.index_number != b.index_number ? a.index_number < b.index_number
                                            : a.repeats > b.repeats;
  });
  Reading all = readings.front();
  for (size_t i = 1; i < readings.size(); ++i) {
    all.access = std::max(all.access, readings[i].access);
    if (readings[i].index_number == readings[i - 1].index_number) continue;
    all.repeats += readings[i].repeats;
    all.index_number = NewIndexNumber(instruction, instruction.operand_count());
  }
  return all;
}

Reading ReadingOfOperand(const Instruction& user, Kind kind, Reading reading, int i) {
  if (ReadsSameIndex(user, *user.operand(i))) return reading;
  // The planner evaluates these once, however they are read.
  if (user.op() == Op::kScatter || user.op() == Op::kSort || IsBroadcastBack(user, reading)) {
    reading = {.group = reading.group};
  }
  reading.repeats *=
      ReadsPerElement(user, kind, i) * ElementsOf(user) / ElementsOf(*user.operand(i));
  reading.access = std::max(reading.access, AccessOfOperand(user, kind, i, reading.repeats));
  reading.index_number = NewIndexNumber(user, i);
  return reading;
}

bool IsBroadcastBack(const Instruction& reduce, const Reading& reading) {
  if (reduce.op() != Op::kReduce || reading.access > Access::kAnyhow) return false;
  const auto steps = static_cast<double>(StepCount(reduce));
  return reading.repeats > 1 && reading.repeats >= steps / 2 &&
         reading.repeats <= kMaxPassesOverRow * steps;
}

}  // namespace hlokit
