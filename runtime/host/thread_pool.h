#ifndef HLOKIT_RUNTIME_HOST_THREAD_POOL_H_
#define HLOKIT_RUNTIME_HOST_THREAD_POOL_H_

#include <cstdint>
#include <thread>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/functional/function_ref.h"
#include "absl/synchronization/mutex.h"

namespace hlokit {

// Threads that help a caller with one job at a time. They start with the first job.
class ThreadPool {
 public:
  // `threads` counts the caller; 0 is one for each core that the process may use.
  explicit ThreadPool(int threads);
  ~ThreadPool();

  int threads() const { return threads_; }

  // Calls `work` on this thread and on up to `helpers` others, and waits for those calls. Any one
  // call must be able to finish the job: no help comes while the pool serves another caller.
  void Share(int64_t helpers, absl::FunctionRef<void()> work);

 private:
  bool TryPost(int64_t helpers, const absl::FunctionRef<void()>& work);
  void Help();

  const int threads_;
  absl::Mutex mutex_;
  std::vector<std::thread> workers_;
  const absl::FunctionRef<void()>* job_ ABSL_GUARDED_BY(mutex_) = nullptr;
  int64_t wanted_ ABSL_GUARDED_BY(mutex_) = 0;
  int working_ ABSL_GUARDED_BY(mutex_) = 0;
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace hlokit

#endif  // HLOKIT_RUNTIME_HOST_THREAD_POOL_H_
