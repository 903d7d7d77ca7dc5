#ifndef HLOKIT_RUNTIME_CUDA_CUDA_STREAM_H_
#define HLOKIT_RUNTIME_CUDA_CUDA_STREAM_H_

#include <cstddef>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "runtime/cuda/context.h"
#include "runtime/cuda/transfers.h"
#include "runtime/memory_map.h"
#include "runtime/stream.h"

namespace hlokit {

// An executable with its code and constants on the device. Destroy it while its context is current.
struct DeviceProgram {
  // Needs: `executable` is verified, and the context is current.
  static absl::StatusOr<DeviceProgram> Upload(const CudaContext& context, Executable executable);

  // It has given up its units and its constants' contents.
  Executable executable;
  MemoryMap map;
  std::vector<CudaHandle<CUmodule>> modules;
  // By index in Executable::kernels.
  std::vector<CUfunction> functions;
  CudaHandle<CUdeviceptr> constants;
};

// Issues a program's operations on one workspace. The context must be current.
class CudaStream final : public Stream {
 public:
  // `stream` must outlive this.
  CudaStream(const CudaContext& context, const DeviceProgram& program, CUdeviceptr workspace,
             const PinnedMemory& pinned, CUstream stream);
  ~CudaStream() override;

  absl::Status Write(const BufferSlice& slice,
                     absl::FunctionRef<void(std::span<std::byte>)> fill) override;
  absl::Status Read(const BufferSlice& slice,
                    absl::FunctionRef<void(std::span<const std::byte>)> use) override;
  absl::Status Launch(const LaunchStep& launch) override;
  absl::Status Copy(const BufferSlice& from, const BufferSlice& to) override;
  absl::Status Zero(const BufferSlice& slice) override;
  absl::Status Wait() override;
  // The second time, the steps become a graph. A program with arrays on the host gets none, since
  // its copies run beside its kernels.
  absl::Status Repeatable(const Step& first, absl::FunctionRef<absl::Status()> issue) override;
  absl::StatusOr<absl::Duration> Time(absl::FunctionRef<absl::Status()> issue) override;

 private:
  CUdeviceptr Address(const BufferSlice& slice) const;
  bool IsOnHost(const BufferSlice& slice) const;
  std::span<std::byte> OnHost(const BufferSlice& slice) const;
  // Pinned memory that copies to and from the device go through.
  absl::StatusOr<std::span<std::byte>> Staging(int64_t bytes);
  absl::Status Synchronize() const;
  absl::Status NameLastLaunch(absl::Status status) const;

  const CudaContext& context_;
  const CudaDriver& driver_;
  const DeviceProgram& program_;
  MemoryBlocks<CUdeviceptr> blocks_;
  std::byte* pinned_;
  CUstream stream_;
  Transfers transfers_;
  const LaunchStep* last_launch_ = nullptr;
  struct Graph {
    CudaHandle<CUgraphExec> handle;
    const LaunchStep* last_launch = nullptr;
  };
  absl::flat_hash_map<const Step*, Graph> graphs_;
  PinnedMemory staging_;
  int64_t staging_bytes_ = 0;
  std::vector<CUdeviceptr> addresses_;
  std::vector<void*> parameters_;
};

}  // namespace hlokit

#endif  // HLOKIT_RUNTIME_CUDA_CUDA_STREAM_H_
