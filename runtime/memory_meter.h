#ifndef HLOKIT_RUNTIME_MEMORY_METER_H_
#define HLOKIT_RUNTIME_MEMORY_METER_H_

#include <cstdint>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "runtime/executable.h"
#include "runtime/high_water.h"
#include "runtime/stream.h"

namespace hlokit {

// Passes a run's operations on to another stream, and finds the high-water mark from what they
// really touch: it knows nothing of the compiler's lifetimes. It keeps a few bytes for each write.
// Needs: slices are passed as references into the executable, as RunSteps does.
class MeteredStream final : public Stream {
 public:
  MeteredStream(const Executable& executable, Stream& stream)
      : executable_(executable), stream_(stream) {}

  // Needs: the run is over, and its results have been read.
  HighWater FindHighWater();

  absl::Status Write(const BufferSlice& slice,
                     absl::FunctionRef<void(std::span<std::byte>)> fill) override;
  absl::Status Read(const BufferSlice& slice,
                    absl::FunctionRef<void(std::span<const std::byte>)> use) override;
  absl::Status Launch(const LaunchStep& launch) override;
  absl::Status Copy(const BufferSlice& from, const BufferSlice& to) override;
  absl::Status Zero(const BufferSlice& slice) override;
  absl::Status Wait() override { return stream_.Wait(); }

 private:
  using Place = std::tuple<int, int64_t, int64_t>;
  // A slice of the executable's own, by its address: one operand of one step, in every trip.
  using Site = const BufferSlice*;
  struct Lifetime {
    Site written_at = nullptr;
    int64_t first = 0;
    int64_t last = 0;
  };

  static Place PlaceOf(const BufferSlice& slice) {
    return {slice.allocation, slice.offset, slice.bytes};
  }
  // Sites that have touched the same value stand for one variable, such as a loop's state.
  Site VariableOf(Site site);
  void Touch(const BufferSlice& slice, Access access);

  const Executable& executable_;
  Stream& stream_;
  int64_t now_ = 0;
  std::vector<Lifetime> lifetimes_;
  // The lifetime of what each place holds now, unless that is an argument or a constant.
  absl::flat_hash_map<Place, size_t> holds_;
  absl::flat_hash_map<Site, Site> joined_to_;
};

}  // namespace hlokit

#endif  // HLOKIT_RUNTIME_MEMORY_METER_H_
