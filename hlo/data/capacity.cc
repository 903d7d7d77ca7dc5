#include "hlo/data/capacity.h"

#include <unistd.h>

#include "absl/strings/str_format.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/shape.h"

namespace hlokit {

absl::Status CheckFitsInMemory(const Instruction& instruction) {
  static const double memory =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  double bytes = 0;
  for (const Shape* leaf : instruction.shape().leaves()) {
    bytes += static_cast<double>(leaf->element_count()) * ByteWidth(leaf->type());
  }
  if (bytes <= memory / 2) return absl::OkStatus();
  return instruction.Error(
      absl::StatusCode::kResourceExhausted,
      absl::StrFormat("%s takes %.1f GiB, more than half of this machine's %.1f GiB",
                      instruction.name(), bytes / 0x1p30, memory / 0x1p30));
}

}  // namespace hlokit
