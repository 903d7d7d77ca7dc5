// A .npy file is refused, or else is an array that reads back from our own file of it.

#include <string_view>

#include "hlo/data/npy.h"
#include "support/check.h"

// The first two bytes choose the shape that is expected.
extern "C" int LLVMFuzzerTestOneInput(const unsigned char* data, size_t size) {
  if (size < 2) return 0;
  const auto types = hlokit::ArrayElementTypes();
  hlokit::Dims dims;
  for (int bits = data[1]; bits > 1; bits /= 4) dims.push_back(bits % 4);
  const hlokit::Shape shape = hlokit::Shape::Array(types[data[0] % types.size()], dims);
  const absl::StatusOr<hlokit::Literal> array =
      hlokit::ParseNpy({reinterpret_cast<const char*>(data) + 2, size - 2}, shape);
  if (!array.ok()) return 0;
  const absl::StatusOr<hlokit::Literal> again = ParseNpy(SerializeNpy(*array), shape);
  HLOKIT_CHECK(again.ok() && *again == *array);
  return 0;
}
