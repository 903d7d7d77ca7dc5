#include "support/parallel.h"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <vector>

namespace hlokit {
namespace {

struct TaskQueue {
  int64_t count;
  absl::FunctionRef<void(int64_t)> task;
  std::atomic<int64_t> next = 0;
};

void* Drain(void* argument) {
  auto& queue = *static_cast<TaskQueue*>(argument);
  for (int64_t i = queue.next++; i < queue.count; i = queue.next++) queue.task(i);
  return nullptr;
}

}  // namespace

int AvailableCores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof(cores), &cores) != 0) return 1;
  return std::max(1, CPU_COUNT(&cores));
}

void ForEachInParallel(int64_t count, int jobs, absl::FunctionRef<void(int64_t)> task) {
  TaskQueue queue{.count = count, .task = task};
  // std::thread throws when the system has no thread to give. Here the others just do more.
  std::vector<pthread_t> threads;
  for (int64_t i = 1; i < std::min<int64_t>(jobs, count); ++i) {
    pthread_t thread;
    if (pthread_create(&thread, nullptr, Drain, &queue) != 0) break;
    threads.push_back(thread);
  }
  Drain(&queue);
  for (const pthread_t thread : threads) pthread_join(thread, nullptr);
}

}  // namespace hlokit
