#include "hlo/eval/index_space.h"

#include <cstddef>

#include "hlo/eval/scalar.h"
#include "hlo/ir/element_type.h"

namespace hlokit::eval {

View View::Of(DimSpan dims) {
  View view{.strides = Dims(dims.size(), 1)};
  for (size_t d = dims.size(); d > 1; --d) view.strides[d - 2] = view.strides[d - 1] * dims[d - 1];
  return view;
}

int64_t View::At(DimSpan index) const {
  int64_t position = offset;
  for (size_t d = 0; d < index.size(); ++d) position += index[d] * strides[d];
  return position;
}

void CopyBlock(DimSpan dims, const Literal& from, const View& from_view, Literal& to,
               const View& to_view) {
  const int width = ByteWidth(from.type());
  const std::byte* source = from.bytes().data();
  std::byte* target = to.bytes().data();
  ForEachPosition(dims, from_view, to_view, [=](int64_t read, int64_t write) {
    CopyElement(target + write * width, source + read * width, width);
  });
}

int64_t ReadIndex(const Literal& indices, int64_t i) {
  const int64_t index = indices.GetInteger(i);
  return index < 0 && indices.type() == ElementType::kU64 ? INT64_MAX : index;
}

std::optional<int64_t> UnderWindow(const WindowDim& window, int64_t size, int64_t output,
                                   int64_t tap) {
  int64_t at = output * window.stride + tap * window.window_dilation - window.pad_low;
  if (window.base_dilation != 1) {
    if (at % window.base_dilation != 0) return std::nullopt;
    at /= window.base_dilation;
  }
  if (at < 0 || at >= size) return std::nullopt;
  return at;
}

}  // namespace hlokit::eval
