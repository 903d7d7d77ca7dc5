#include "runtime/host/thread_pool.h"

#include <algorithm>

#include "support/parallel.h"

namespace hlokit {

ThreadPool::ThreadPool(int threads) : threads_(threads > 0 ? threads : AvailableCores()) {}

ThreadPool::~ThreadPool() {
  {
    const absl::MutexLock lock(mutex_);
    stopping_ = true;
  }
  for (std::thread& worker : workers_) worker.join();
}

void ThreadPool::Share(int64_t helpers, absl::FunctionRef<void()> work) {
  const bool posted = TryPost(std::min<int64_t>(helpers, threads_ - 1), work);
  work();
  if (!posted) return;
  const absl::MutexLock lock(mutex_);
  wanted_ = 0;
  const auto idle = [this]() ABSL_SHARED_LOCKS_REQUIRED(mutex_) { return working_ == 0; };
  mutex_.Await(absl::Condition(&idle));
  job_ = nullptr;
}

bool ThreadPool::TryPost(int64_t helpers, const absl::FunctionRef<void()>& work) {
  if (helpers <= 0) return false;
  const absl::MutexLock lock(mutex_);
  if (job_ != nullptr) return false;
  while (std::ssize(workers_) < helpers) workers_.emplace_back([this] { Help(); });
  job_ = &work;
  wanted_ = helpers;
  return true;
}

void ThreadPool::Help() {
  const auto called = [this]()
                          ABSL_SHARED_LOCKS_REQUIRED(mutex_) { return wanted_ > 0 || stopping_; };
  const absl::MutexLock lock(mutex_);
  while (true) {
    mutex_.Await(absl::Condition(&called));
    if (stopping_) return;
    --wanted_;
    ++working_;
    const absl::FunctionRef<void()> work = *job_;
    mutex_.unlock();
    work();
    mutex_.lock();
    --working_;
  }
}

}  // namespace hlokit
