#include "xla_passes/program/coalescing.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "xla_passes/kernel_ir/overwriting.h"
#include "xla_passes/program/liveness.h"

namespace hlokit {
namespace {

using Step = ProgramStep::Kind;
using Use = KernelArgument::Use;

// Disjoint intervals, from first moment to last.
using Moments = std::map<int, int>;

bool Meet(const Moments& few, const Moments& many) {
  return std::ranges::any_of(few, [&many](const auto& interval) {
    const auto after = many.upper_bound(interval.second);
    return after != many.begin() && std::prev(after)->second >= interval.first;
  });
}

// The only step during which both are live, if there is one and they are live all through it.
std::optional<int> OnlyCommonStep(const Moments& few, const Moments& many) {
  std::optional<int> step;
  for (const auto [first, last] : few) {
    for (auto other = std::make_reverse_iterator(many.upper_bound(last));
         other != many.rend() && other->second >= first; ++other) {
      const int begin = std::max(first, other->first);
      const bool is_one_step =
          begin == ReadMoment(StepOf(begin)) && std::min(last, other->second) == begin + 1;
      if (step || !is_one_step) return std::nullopt;
      step = StepOf(begin);
    }
  }
  return step;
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
  explicit BufferSets(Program& program)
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
    if (a == b || !CanShareMemory(a, b)) return;
    if (moments_[a].size() > moments_[b].size()) std::swap(a, b);
    if (Meet(moments_[a], moments_[b])) return;
    for (const auto [first, last] : moments_[a]) Insert(moments_[b], first, last);
    moments_[a].clear();
    if (Precedence(a) < Precedence(b)) {
      std::swap(a, b);
      moments_[a].swap(moments_[b]);
    }
    leader_[a] = b;
    buffers_[b].on_host |= buffers_[a].on_host;
  }

  // A temporary that is copied to the host may as well be made there, as a loop's zeros are.
  bool CanShareMemory(int a, int b) const {
    const VirtualBuffer& on_device = buffers_[buffers_[a].on_host ? b : a];
    return buffers_[a].on_host == buffers_[b].on_host ||
           on_device.kind == VirtualBuffer::Kind::kTemporary;
  }

  // If `dying` is last needed in step `step`, and `born` first, lets the one end halfway through it
  // and the other begin there. Needs: both are live all through the step.
  bool HandOver(int dying, int born, int step) {
    const auto last = std::prev(moments_[dying].upper_bound(ReadMoment(step)));
    const auto first = moments_[born].find(ReadMoment(step));
    if (last->second != WriteMoment(step) || first == moments_[born].end()) return false;
    last->second = ReadMoment(step);
    moments_[born].emplace(WriteMoment(step), first->second);
    moments_[born].erase(first);
    return true;
  }

 private:
  // A set is a result if any member is, and otherwise goes by its oldest member's name.
  std::pair<bool, int> Precedence(int buffer) const {
    return {buffers_[buffer].kind == VirtualBuffer::Kind::kTemporary, buffer};
  }

  std::vector<VirtualBuffer>& buffers_;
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

// The argument of a launch that is in the set, or -1 unless there is exactly one.
int OnlyArgumentIn(BufferSets& sets, int set, const ProgramStep& launch) {
  const auto is_member = [&](const BufferUse& use) { return sets.Leader(use.buffer) == set; };
  if (std::ranges::count_if(launch.uses, is_member) != 1) return -1;
  return static_cast<int>(std::ranges::find_if(launch.uses, is_member) - launch.uses.begin());
}

// The two buffers of a copy may meet only in a kernel that computes the one from the other, as in
// `state = state + 1`. If that kernel can write over what it reads, they can be one after all.
void MergeByOverwriting(Program& program, BufferSets& sets, const ProgramStep& copy,
                        const std::vector<int>& launches_of_plan) {
  const int born = sets.Leader(copy.uses[0].buffer);
  const int dying = sets.Leader(copy.uses[1].buffer);
  if (born == dying || !sets.CanShareMemory(born, dying)) return;
  const bool born_has_fewer = sets.moments(born).size() < sets.moments(dying).size();
  const std::optional<int> step = OnlyCommonStep(sets.moments(born_has_fewer ? born : dying),
                                                 sets.moments(born_has_fewer ? dying : born));
  if (!step || program.steps[*step].kind != Step::kLaunch) return;

  ProgramStep& launch = program.steps[*step];
  FusionPlan& plan = program.plans[launch.plan];
  // A plan that serves several calls must stay as it is for the others.
  if (launches_of_plan[launch.plan] != std::ssize(plan.kernels)) return;
  const int from = OnlyArgumentIn(sets, dying, launch);
  const int to = OnlyArgumentIn(sets, born, launch);
  if (from < 0 || to < 0 || launch.uses[from].use != Use::kRead ||
      launch.uses[to].use != Use::kWrite) {
    return;
  }
  KernelPlan& kernel = plan.kernels[launch.kernel];
  if (!CanOverwrite(kernel, from, to) || !sets.HandOver(dying, born, *step)) return;
  Overwrite(kernel, from, to);
  launch.uses[to].use = Use::kUpdate;
  sets.MergeUnlessTheyMeet(born, dying);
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
  std::vector<int> launches_of_plan(program.plans.size());
  for (const ProgramStep& step : program.steps) {
    if (step.kind == Step::kLaunch) ++launches_of_plan[step.plan];
  }
  for (const ProgramStep* copy : CopiesInnermostFirst(program)) {
    sets.MergeUnlessTheyMeet(copy->uses[0].buffer, copy->uses[1].buffer);
    MergeByOverwriting(program, sets, *copy, launches_of_plan);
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
