#include "runtime/cuda/transfers.h"

#include <utility>

#include "support/status_macros.h"

namespace hlokit {
namespace {

// Each access is compared with all of these.
constexpr size_t kMostUnderWay = 32;

bool Overlap(const BufferSlice& a, const BufferSlice& b) {
  return a.allocation == b.allocation && a.offset < b.offset + b.bytes &&
         b.offset < a.offset + a.bytes;
}

}  // namespace

Transfers::~Transfers() {
  if (stream_.get() != nullptr) context_.driver().cuStreamSynchronize(stream_.get());
}

absl::Status Transfers::Start(const CopyStep& copy, CUdeviceptr from, CUdeviceptr to) {
  const CudaDriver& driver = context_.driver();
  if (stream_.get() == nullptr) {
    HLOKIT_ASSIGN_OR_RETURN(stream_, context_.CreateStream());
  }
  if (under_way_.size() == kMostUnderWay) HLOKIT_RETURN_IF_ERROR(AwaitOldest(1));
  if (spare_events_.empty()) {
    HLOKIT_ASSIGN_OR_RETURN(CudaHandle<CUevent> event, context_.CreateEvent());
    spare_events_.push_back(std::move(event));
  }
  // A wait is for the event's latest record at the time of the call, so one event serves as both.
  CUevent event = spare_events_.back().get();
  HLOKIT_RETURN_IF_ERROR(HLOKIT_CUDA_CALL(driver, cuEventRecord, event, kernels_));
  HLOKIT_RETURN_IF_ERROR(HLOKIT_CUDA_CALL(driver, cuStreamWaitEvent, stream_.get(), event, 0));
  HLOKIT_RETURN_IF_ERROR(
      HLOKIT_CUDA_CALL(driver, cuMemcpyAsync, to, from, copy.to.bytes, stream_.get()));
  HLOKIT_RETURN_IF_ERROR(HLOKIT_CUDA_CALL(driver, cuEventRecord, event, stream_.get()));
  under_way_.push_back({copy, std::move(spare_events_.back())});
  spare_events_.pop_back();
  return absl::OkStatus();
}

absl::Status Transfers::AwaitBefore(const BufferSlice& slice, Access access) {
  for (size_t count = under_way_.size(); count > 0; --count) {
    const auto& [from, to] = under_way_[count - 1].copy;
    if (Overlap(slice, to) || (access != Access::kRead && Overlap(slice, from))) {
      return AwaitOldest(count);
    }
  }
  return absl::OkStatus();
}

absl::Status Transfers::AwaitOldest(size_t count) {
  if (count == 0) return absl::OkStatus();
  HLOKIT_RETURN_IF_ERROR(HLOKIT_CUDA_CALL(context_.driver(), cuStreamWaitEvent, kernels_,
                                          under_way_[count - 1].done.get(), 0));
  for (; count > 0; --count) {
    spare_events_.push_back(std::move(under_way_.front().done));
    under_way_.pop_front();
  }
  return absl::OkStatus();
}

}  // namespace hlokit
