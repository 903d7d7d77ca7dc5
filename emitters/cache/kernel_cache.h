#ifndef HLOKIT_EMITTERS_CACHE_KERNEL_CACHE_H_
#define HLOKIT_EMITTERS_CACHE_KERNEL_CACHE_H_

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "emitters/cache/digest_store.h"
#include "emitters/kernel_compiler.h"

namespace hlokit {

// What a cache did for one compile, in units.
struct KernelCacheUse {
  int64_t hits = 0;
  int64_t misses = 0;
  // The first reason why a unit could not be kept. The compile succeeds all the same.
  absl::Status problem;
};

// Keeps compiled units in a directory, between processes. Thread-safe.
//
// The key is all that decides a unit's bytes: the build of this program, the target, the forms that
// are wanted, and each kernel's name and plan. Flags such as the budgets act through the plan.
class KernelCache {
 public:
  explicit KernelCache(std::string_view directory) : store_(directory) {}

  // The same bytes as CompileKernels. A hit reports no times.
  absl::StatusOr<CompiledKernels> Compile(std::span<const NamedKernel> kernels,
                                          const KernelCompileOptions& options,
                                          Trace* trace = nullptr);

  KernelCacheUse use() const;

 private:
  const DigestStore store_;
  mutable absl::Mutex mutex_;
  KernelCacheUse use_;
};

// A name that depends on the plan alone, so that the kernel is found again in another module.
std::string NameByContents(const KernelPlan& kernel);

}  // namespace hlokit

#endif  // HLOKIT_EMITTERS_CACHE_KERNEL_CACHE_H_
