#ifndef HLOKIT_XLA_PASSES_COMMON_REMARK_H_
#define HLOKIT_XLA_PASSES_COMMON_REMARK_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace hlokit {

// A decision of a pass, and the numbers behind it. Programs read `kind` and `over_budget`; the
// strings are for people.
struct Remark {
  enum class Kind : uint8_t {
    kInline,      // The subgraph or call is copied to its users.
    kCall,        // The subgraph becomes a device function.
    kCut,         // The fusion is split here, and the value goes through memory.
    kRetry,       // The kernels cost more than the inliner estimated, so it decides again.
    kSchedule,    // A part of a kernel gets its thread mapping.
    kDecline,     // A thread mapping is passed over.
    kKeepCall,    // inline-calls leaves a call.
    kKeepFusion,  // split-fusions or emit-kernels leaves a fusion as it is.
    kEmit,        // emit-kernels compiles a fusion.
    kStore,       // fuse leaves a value outside the fusions of its users.
    kFence,       // fence-fusions adds a barrier.
    kStop,        // A pass reaches its limit of work.
    kOrder,       // schedule chooses the order of a computation.
    kRecompute,   // remat-cse keeps a duplicate.
    kMerge,       // remat-cse merges a duplicate.
    kReload,      // remat-cse keeps a duplicate that comes back from the host.
    kMemory,      // remat-cse estimates the memory of its result.
    kTotal,       // remat-cse sums up its decisions.
    kHoist,       // A loop-invariant value moves out of its loop.
    kRepeat,      // A loop-invariant value stays in its loop.
  };
  using Numbers = std::vector<std::pair<std::string, double>>;

  static Remark Of(Kind kind, std::string_view subject, std::string_view reason,
                   Numbers numbers = {});

  // The name of `kind`, such as "inline".
  std::string decision;
  // An instruction's name, or a kernel's number.
  std::string subject;
  std::string reason;
  Numbers numbers;
  Kind kind = Kind::kInline;
  // Whether the inliner's budget forced the decision.
  bool over_budget = false;

  // cut x.3: work over budget (maps=17, needed=139264, available=90112)
  std::string ToString() const;
};

// Prints whole numbers in full, up to where only the magnitude matters.
std::string CountText(double count);

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_COMMON_REMARK_H_
