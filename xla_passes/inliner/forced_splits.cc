#include "xla_passes/inliner/forced_splits.h"

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <utility>

#include "support/arithmetic.h"

namespace hlokit {
namespace {

// The longest fusion that stays whole, and the length of the pieces of a longer one, in operations.
// Beside a piece that long, the launch and the memory traffic of a split cost little.
constexpr int64_t kMaxLength = 20000;
constexpr int64_t kPieceLength = 5000;
// What an array that is loaded or stored adds to the length. This weight keeps a kernel's arguments
// within CUDA's limit.
constexpr int64_t kLengthOfArray = 16;
constexpr double kMaxCrossingArrays = 256;
// This many bytes may always cross.
constexpr double kFewBytes = 1 << 20;

// Doubles, since thousands of the largest arrays would overflow an integer.
struct Crossing {
  double arrays = 0;
  double bytes = 0;
};

double BytesOf(const Instruction& instruction) {
  return static_cast<double>(instruction.shape().byte_size());
}

// By instruction index: what each producer adds to the length of a kernel.
std::vector<int64_t> Lengths(const FusionGraph& graph) {
  std::vector<int64_t> lengths(graph.body().size());
  std::vector<bool> is_loaded(graph.body().size());
  for (const Instruction* producer : graph.producers()) {
    int64_t& length = lengths[producer->index()];
    length = graph.HasResult(*producer) ? kLengthOfArray : 0;
    if (!graph.IsTrivial(*producer)) ++length;
    for (const Instruction* operand : producer->operands()) {
      if (operand->op() != Op::kParameter || is_loaded[operand->index()]) continue;
      is_loaded[operand->index()] = true;
      length += kLengthOfArray;
    }
  }
  return lengths;
}

// By instruction index: the change in the arrays that cross, from a split before the instruction to
// a split after it.
std::vector<Crossing> CrossingChanges(const FusionGraph& graph) {
  std::vector<int> last_user(graph.body().size(), -1);
  for (const Instruction* producer : graph.producers()) {
    for (const Instruction* operand : producer->operands()) {
      last_user[ProducerOf(*operand).index()] = producer->index();
    }
  }
  std::vector<Crossing> changes(graph.body().size());
  for (const Instruction* producer : graph.producers()) {
    const int end = last_user[producer->index()];
    if (end < 0 || graph.IsTrivial(*producer)) continue;
    for (const auto [position, sign] : {std::pair(producer->index(), 1), std::pair(end, -1)}) {
      changes[position].arrays += sign;
      changes[position].bytes += sign * BytesOf(*producer);
    }
  }
  return changes;
}

}  // namespace

std::vector<bool> ChooseForcedSplits(const FusionGraph& graph) {
  std::vector<bool> splits(graph.body().size());
  const std::vector<int64_t> lengths = Lengths(graph);
  int64_t rest = std::reduce(lengths.begin(), lengths.end());
  if (rest <= kMaxLength) return splits;

  double own_bytes = BytesOf(*graph.body().root());
  for (const Instruction* parameter : graph.body().parameters()) own_bytes += BytesOf(*parameter);
  const std::vector<Crossing> changes = CrossingChanges(graph);
  Crossing crossing;
  int64_t length = 0;
  for (const Instruction* producer : graph.producers()) {
    const int i = producer->index();
    crossing = {crossing.arrays + changes[i].arrays, crossing.bytes + changes[i].bytes};
    length += lengths[i];
    // The pieces are about equally long.
    const bool is_due = rest > kPieceLength && length >= rest / CeilDiv(rest, kPieceLength);
    if (is_due && length < rest && crossing.arrays <= kMaxCrossingArrays &&
        crossing.bytes <= std::max(own_bytes, kFewBytes)) {
      splits[i] = true;
      rest -= std::exchange(length, 0);
    }
  }
  return splits;
}

}  // namespace hlokit
