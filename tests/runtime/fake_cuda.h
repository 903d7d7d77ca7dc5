#ifndef HLOKIT_TESTS_RUNTIME_FAKE_CUDA_H_
#define HLOKIT_TESTS_RUNTIME_FAKE_CUDA_H_

// A stand-in for libcuda.so.1 that holds its caller to the driver's rules. It runs no GPU code.
//
// Device memory is zeroed host memory. Work on a stream happens only when the stream is
// synchronized, or when such work waits for it by an event, so a missing wait shows. A module must
// be a cubin or PTX for a suitable GPU, and must name the kernels that are asked of it.
//
// To use it in another program, put the folder of //tests/runtime:libcuda.so.1 on LD_LIBRARY_PATH.
// FAKE_CUDA_SM (default 80), FAKE_CUDA_DEVICES (1) and FAKE_CUDA_MEMORY (4 GiB, in bytes) describe
// the machine. At exit it prints `fake CUDA: N launches, N leaks, N violations` to standard error.

#include <cuda.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace hlokit {

// The settings and counters. Touch them only while no driver call is under way.
struct FakeCuda {
  struct Launch {
    std::string kernel;
    unsigned columns;
    unsigned rows;
    unsigned threads;
    // Empty for a cubin, whose parameters the stand-in cannot count.
    std::vector<std::byte*> arguments;
  };

  int sm = 80;
  int devices = 1;
  int64_t memory = int64_t{1} << 32;
  // Stands in for the kernels.
  std::function<CUresult(const Launch&)> run;
  // Runs each copy to or from pinned memory as early as the events allow, rather than as late.
  bool rushes_transfers = false;
  // The call with this number, counting from 0, fails. One that releases something still does so.
  int64_t failing_call = -1;
  CUresult failure = CUDA_ERROR_UNKNOWN;

  int64_t calls = 0;
  std::string failed_function;
  int64_t launches = 0;
  int64_t allocations = 0;
  int64_t pinned_allocations = 0;
  // Copies to or from pinned memory, and those of them on a stream that has had no kernel.
  int64_t transfers = 0;
  int64_t transfers_beside_kernels = 0;
  // Allocations, streams, events, modules, references to the context, and pushes of it.
  int64_t live_resources = 0;
  std::vector<std::string> violations;
};

}  // namespace hlokit

extern "C" hlokit::FakeCuda* hlokit_fake_cuda();

#endif  // HLOKIT_TESTS_RUNTIME_FAKE_CUDA_H_
