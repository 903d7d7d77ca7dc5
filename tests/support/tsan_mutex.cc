// Tells ThreadSanitizer of absl::Mutex, whose library was built without it. The linker's --wrap
// sends our calls here.

#include <sanitizer/tsan_interface.h>

#include <cstdint>

// BUILD.bazel lists the same symbols.
#define HLOKIT_SYMBOL(prefix, method) __asm__(prefix "_ZN4absl12lts_202601075Mutex" method)
#define HLOKIT_AWAIT "11AwaitCommonERKNS0_9ConditionENS0_24synchronization_internal13KernelTimeoutE"

namespace hlokit::tsan {

void RealLock(void* mutex) HLOKIT_SYMBOL("__real_", "4lockEv");
void RealUnlock(void* mutex) HLOKIT_SYMBOL("__real_", "6unlockEv");
bool RealAwait(void* mutex, const void* condition, uint64_t timeout)
    HLOKIT_SYMBOL("__real_", HLOKIT_AWAIT);

void Lock(void* mutex) HLOKIT_SYMBOL("__wrap_", "4lockEv");
void Unlock(void* mutex) HLOKIT_SYMBOL("__wrap_", "6unlockEv");
bool Await(void* mutex, const void* condition, uint64_t timeout)
    HLOKIT_SYMBOL("__wrap_", HLOKIT_AWAIT);
void Destroy(void* mutex) HLOKIT_SYMBOL("__wrap_", "4DtorEv");

void Lock(void* mutex) {
  __tsan_mutex_pre_lock(mutex, 0);
  RealLock(mutex);
  __tsan_mutex_post_lock(mutex, 0, 0);
}

void Unlock(void* mutex) {
  __tsan_mutex_pre_unlock(mutex, 0);
  RealUnlock(mutex);
  __tsan_mutex_post_unlock(mutex, 0);
}

bool Await(void* mutex, const void* condition, uint64_t timeout) {
  __tsan_mutex_pre_unlock(mutex, 0);
  __tsan_mutex_post_unlock(mutex, 0);
  __tsan_mutex_pre_lock(mutex, 0);
  const bool holds = RealAwait(mutex, condition, timeout);
  __tsan_mutex_post_lock(mutex, 0, 0);
  return holds;
}

void Destroy(void* mutex) { __tsan_mutex_destroy(mutex, __tsan_mutex_not_static); }

}  // namespace hlokit::tsan
