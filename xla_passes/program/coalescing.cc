#include "xla_passes/program/coalescing.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <numeric>
#include <utility>
#include <vector>

#include "xla_passes/program/liveness.h"

namespace hlokit {
namespace {

using Step = ProgramStep::Kind;

// Disjoint intervals, from first moment to last.
using Moments = std::map<int, int>;

bool Meet(const Moments& few, const Moments& many) {
  return std::ranges::any_of(few, [&many](const auto& interval) {
    const auto after = many.upper_bound(interval.second);
    return after != many.begin() && std::prev(after)->second >= interval.first;
  });
}

// Joins neighbours, so that a long chain of updates stays one interval.
void Insert(Moments& moments, int first, int last) {
  auto after = moments.upper_bound(first);
  if (after != moments.end() && after->first == last + 1) {
    last = after->second;
    after = moments.erase(after);
  }
  if (after != moments.begin() && std::prev(after)->second + 1 == first) {
    std::prev(after)->second = last;
  } else {
    moments.emplace_hint(after, first, last);
  }
}

// Sets of buffers that have become one, each named by one of its members.
class BufferSets {
 public:
  explicit BufferSets(const Program& program)
      : buffers_(program.buffers), leader_(buffers_.size()), moments_(buffers_.size()) {
    std::iota(leader_.begin(), leader_.end(), 0);
    const std::vector<LiveIntervals> live = ComputeLiveness(program);
    for (size_t i = 0; i < live.size(); ++i) {
      for (const auto [first, last] : live[i]) moments_[i].emplace(first, last);
    }
  }

  int Leader(int buffer) {
    while (leader_[buffer] != buffer) buffer = leader_[buffer] = leader_[leader_[buffer]];
    return buffer;
  }

  const Moments& moments(int buffer) const { return moments_[buffer]; }

  // Parameters, constants and results are all live at the finish, so no two of them ever merge.
  void MergeUnlessTheyMeet(int a, int b) {
    a = Leader(a);
    b = Leader(b);
    if (a == b) return;
    if (moments_[a].size() > moments_[b].size()) std::swap(a, b);
    if (Meet(moments_[a], moments_[b])) return;
    for (const auto [first, last] : moments_[a]) Insert(moments_[b], first, last);
    moments_[a].clear();
    if (Precedence(a) < Precedence(b)) {
      std::swap(a, b);
      moments_[a].swap(moments_[b]);
    }
    leader_[a] = b;
  }

 private:
  // A set is a result if any member is, and otherwise goes by its oldest member's name.
  std::pair<bool, int> Precedence(int buffer) const {
    return {buffers_[buffer].kind == VirtualBuffer::Kind::kTemporary, buffer};
  }

  const std::vector<VirtualBuffer>& buffers_;
  std::vector<int> leader_;
  std::vector<Moments> moments_;
};

std::vector<const ProgramStep*> CopiesInnermostFirst(const Program& program) {
  std::vector<std::vector<const ProgramStep*>> by_depth(1);
  size_t depth = 0;
  for (const ProgramStep& step : program.steps) {
    if (step.kind == Step::kLoopBegin && ++depth == by_depth.size()) by_depth.emplace_back();
    if (step.kind == Step::kLoopEnd) --depth;
    if (step.kind == Step::kCopy) by_depth[depth].push_back(&step);
  }
  std::vector<const ProgramStep*> copies;
  for (; !by_depth.empty(); by_depth.pop_back()) {
    copies.insert(copies.end(), by_depth.back().begin(), by_depth.back().end());
  }
  return copies;
}

bool IsNeedlessCopy(const ProgramStep& step) {
  return step.kind == Step::kCopy && step.uses[0].buffer == step.uses[1].buffer;
}

// `kept_before[i]` counts the steps before step i that remain.
void SetLifetime(VirtualBuffer& buffer, const Moments& moments,
                 const std::vector<int>& kept_before) {
  if (moments.empty()) return;
  const auto remaining = [&kept_before](int first, int last) {
    return StepRange{kept_before[first], kept_before[last + 1] - 1};
  };
  buffer.live = remaining(StepOf(moments.begin()->first), StepOf(moments.rbegin()->second));
  int free_from = 0;
  for (const auto [first, last] : moments) {
    const StepRange gap = remaining(free_from, StepOf(first) - 1);
    if (gap.last - gap.first > buffer.idle.last - buffer.idle.first) buffer.idle = gap;
    free_from = StepOf(last) + 1;
  }
}

}  // namespace

void CoalesceCopies(Program& program) {
  BufferSets sets(program);
  for (const ProgramStep* copy : CopiesInnermostFirst(program)) {
    sets.MergeUnlessTheyMeet(copy->uses[0].buffer, copy->uses[1].buffer);
  }

  std::vector<int> kept_before = {0};
  for (ProgramStep& step : program.steps) {
    for (BufferUse& use : step.uses) use.buffer = sets.Leader(use.buffer);
    kept_before.push_back(kept_before.back() + (IsNeedlessCopy(step) ? 0 : 1));
  }
  std::erase_if(program.steps, IsNeedlessCopy);
  for (int i = 0; i < std::ssize(program.buffers); ++i) {
    SetLifetime(program.buffers[i], sets.moments(i), kept_before);
  }
}

}  // namespace hlokit
