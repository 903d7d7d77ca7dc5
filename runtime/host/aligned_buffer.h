#ifndef HLOKIT_RUNTIME_HOST_ALIGNED_BUFFER_H_
#define HLOKIT_RUNTIME_HOST_ALIGNED_BUFFER_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>

#include "runtime/executable.h"

namespace hlokit {

struct AlignedDelete {
  void operator()(std::byte* memory) const {
    ::operator delete(memory, std::align_val_t{kAllocationAlignment});
  }
};

using AlignedBuffer = std::unique_ptr<std::byte, AlignedDelete>;

// Uninitialized memory, aligned as a device's is. Null if there is not enough.
inline AlignedBuffer AllocateAligned(int64_t bytes) {
  return AlignedBuffer(static_cast<std::byte*>(
      ::operator new(bytes, std::align_val_t{kAllocationAlignment}, std::nothrow)));
}

}  // namespace hlokit

#endif  // HLOKIT_RUNTIME_HOST_ALIGNED_BUFFER_H_
