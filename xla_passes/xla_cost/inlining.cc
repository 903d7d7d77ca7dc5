#include "xla_passes/xla_cost/inlining.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "absl/container/btree_map.h"

namespace hlokit {
namespace {

// XLA's figures.
constexpr double kMaxBlockOperations = 4000;
constexpr double kSmallFunctionOperations = 8;
constexpr int kMaxRounds = 4;

// Ours: the replay looks at no more calls than this for each function, on average.
constexpr int64_t kStepsPerFunction = 2000;

// How often each function is called. Callers have lower numbers than their callees.
using Calls = absl::btree_map<int, double>;

struct Block {
  double operations = 0;
  Calls calls;
};

// A function whose own calls have been judged.
struct Body {
  Block top;
  // All its branches and loops. The rules do not look into these.
  Block nested;
};

class Replay {
 public:
  Replay(const XlaPartitioner& partition, std::span<const double> distinct_calls,
         XlaVersion version)
      : partition_(partition),
        functions_(partition.functions()),
        distinct_calls_(distinct_calls),
        version_(version),
        steps_left_(kStepsPerFunction * std::ssize(functions_)),
        bodies_(functions_.size()),
        outcomes_(functions_.size()) {}

  std::vector<XlaInlining> Run() && {
    for (const XlaFunction& function : functions_) {
      for (const XlaFunction::Call& call : function.calls) ++outcomes_[Callee(call)].calls_left;
    }
    for (int64_t number = std::ssize(functions_) - 1; number >= 0; --number) {
      bodies_[number] = Finish(functions_[number]);
    }
    return std::move(outcomes_);
  }

 private:
  int Callee(const XlaFunction::Call& call) const {
    return partition_.function_of()[call.callee->index()];
  }

  Body Finish(const XlaFunction& function) {
    std::vector<Block> blocks;
    blocks.reserve(function.operations.size());
    for (const double operations : function.operations) blocks.push_back({operations});
    for (const XlaFunction::Call& call : function.calls) ++blocks[call.block].calls[Callee(call)];
    Body body;
    for (Block& block : blocks) {
      for (int round = 0; round < kMaxRounds && InlineInto(block, body.nested); ++round) {
        MergeEqualCalls(block);
      }
      Add(block, 1, &block == &blocks.front() ? body.top : body.nested);
    }
    return body;
  }

  void Add(const Block& from, double times, Block& to) {
    steps_left_ -= std::ssize(from.calls);
    to.operations += times * from.operations;
    for (const auto& [callee, count] : from.calls) to.calls[callee] += times * count;
  }

  // Callers first, so that all calls of a function have been uncovered when its turn comes.
  bool InlineInto(Block& block, Block& nested) {
    bool changed = false;
    for (auto next = block.calls.begin(); next != block.calls.end() && steps_left_ > 0;) {
      const auto [callee, count] = *next;
      if (Inlines(block, callee, count)) {
        block.calls.erase(next);
        Inline(callee, count, block, nested);
        changed = true;
      }
      next = block.calls.upper_bound(callee);
    }
    return changed;
  }

  bool Inlines(const Block& block, int callee, double count) {
    const Body& body = bodies_[callee];
    const bool is_last = outcomes_[callee].calls_left == 1;
    const auto shares_callee = [&] {
      steps_left_ -= std::ssize(body.top.calls);
      return std::ranges::any_of(
          body.top.calls, [&](const auto& call) { return block.calls.contains(call.first); });
    };
    if (version_ == XlaVersion::k050) {
      return is_last || body.top.operations + body.nested.operations <= kSmallFunctionOperations ||
             shares_callee();
    }
    if (!functions_[callee].has_compute) return true;
    return count == 1 && block.operations + body.top.operations <= kMaxBlockOperations &&
           (is_last || shares_callee());
  }

  void Inline(int callee, double count, Block& block, Block& nested) {
    const Body& body = bodies_[callee];
    XlaInlining& outcome = outcomes_[callee];
    // The last call takes the body itself.
    outcome.calls_left -= count;
    const double copies = outcome.calls_left > 0 ? count : count - 1;
    outcome.copied_calls += copies;
    outcome.copied_operations += copies * (body.top.operations + body.nested.operations);
    for (const Block* part : {&body.top, &body.nested}) {
      for (const auto& [inner, calls] : part->calls) outcomes_[inner].calls_left += copies * calls;
    }
    Add(body.top, count, block);
    Add(body.nested, count, nested);
    // What CSE will have left of the copies by the time that the size is asked for again.
    block.operations -=
        count + (count - std::min(count, distinct_calls_[callee])) * (body.top.operations - 1);
  }

  void MergeEqualCalls(Block& block) {
    for (auto& [callee, count] : block.calls) {
      const double kept = std::min(count, distinct_calls_[callee]);
      outcomes_[callee].calls_left -= count - kept;
      count = kept;
    }
  }

  const XlaPartitioner& partition_;
  const std::vector<XlaFunction>& functions_;
  const std::span<const double> distinct_calls_;
  const XlaVersion version_;
  int64_t steps_left_;
  std::vector<Body> bodies_;
  std::vector<XlaInlining> outcomes_;
};

}  // namespace

std::vector<XlaInlining> ReplayInliner(const XlaPartitioner& partition,
                                       std::span<const double> distinct_calls, XlaVersion version) {
  return Replay(partition, distinct_calls, version).Run();
}

}  // namespace hlokit
