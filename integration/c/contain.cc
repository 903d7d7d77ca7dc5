#include "integration/c/contain.h"

#include <pthread.h>

#include <cfenv>
#include <cstddef>
#include <exception>
#include <new>

#include "absl/strings/str_cat.h"

namespace hlokit {
namespace {

// Only the pages that get used are ever allocated.
constexpr size_t kStackBytes = size_t{64} << 20;

struct Job {
  absl::FunctionRef<absl::Status()> work;
  absl::Status status;
  std::exception_ptr exception;
};

void* Run(void* argument) {
  Job& job = *static_cast<Job*>(argument);
  std::fesetenv(FE_DFL_ENV);
  try {
    job.status = job.work();
  } catch (...) {
    job.exception = std::current_exception();
  }
  return nullptr;
}

absl::Status Describe(const std::exception_ptr& exception) {
  try {
    std::rethrow_exception(exception);
  } catch (const std::bad_alloc&) {
    return absl::ResourceExhaustedError("out of memory");
  } catch (const std::exception& error) {
    return absl::InternalError(absl::StrCat("a fault in hlokit: ", error.what()));
  }
}

}  // namespace

absl::Status RunContained(absl::FunctionRef<absl::Status()> work) {
  Job job = {.work = work};
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kStackBytes);
  pthread_t thread;
  const bool started = pthread_create(&thread, &attributes, Run, &job) == 0;
  pthread_attr_destroy(&attributes);
  if (!started) return absl::ResourceExhaustedError("cannot start a thread");
  pthread_join(thread, nullptr);
  return job.exception ? Describe(job.exception) : job.status;
}

}  // namespace hlokit
