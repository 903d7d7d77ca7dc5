#include "hlo/eval/sort.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "hlo/eval/index_space.h"
#include "hlo/eval/scalar.h"
#include "hlo/ir/attribute.h"
#include "hlo/ir/element_type.h"

namespace hlokit::eval {
namespace {

// The standard sorts are undefined for an inconsistent comparator, such as `<` with NaNs.
template <typename Less>
void MergeSort(std::vector<int64_t>& items, std::vector<int64_t>& scratch, Less less) {
  const size_t size = items.size();
  scratch.resize(size);
  for (size_t run = 1; run < size; run *= 2) {
    for (size_t begin = 0; begin < size; begin += 2 * run) {
      const size_t middle = std::min(begin + run, size);
      const size_t end = std::min(middle + run, size);
      for (size_t left = begin, right = middle, out = begin; out < end; ++out) {
        const bool from_right = left == middle || (right < end && less(items[right], items[left]));
        scratch[out] = items[from_right ? right++ : left++];
      }
    }
    items.swap(scratch);
  }
}

int64_t OrderKey(ElementType type, Scalar x) {
  if (IsFloat(type)) return TotalOrderKey(type, x);
  const IntegerType integer(type);
  // Flipping the top bit maps the order of uint64_t onto that of int64_t.
  return integer.is_signed ? integer.SignExtend(x.low)
                           : static_cast<int64_t>(integer.ZeroExtend(x.low)) ^ INT64_MIN;
}

}  // namespace

std::vector<Literal> Sort(const Instruction& sort, std::span<const Literal* const> operands,
                          ScalarComputation& less) {
  const std::vector<Reader> readers = ReadersOf(operands);
  std::vector<Literal> results;
  for (const Shape* leaf : sort.shape().leaves()) results.emplace_back(*leaf);
  if (results[0].size() == 0) return results;
  const std::vector<Writer> writers(results.begin(), results.end());

  std::vector<Scalar> arguments(2 * operands.size());
  const auto goes_before = [&](int64_t a, int64_t b) {
    for (size_t i = 0; i < readers.size(); ++i) {
      arguments[2 * i] = readers[i][a];
      arguments[2 * i + 1] = readers[i][b];
    }
    return less.Call(arguments).low != 0;
  };

  Dims lines = operands[0]->shape().dims();
  const View view = View::Of(lines);
  const int64_t dimension = sort.dims(Attr::kDimensions)[0];
  const int64_t stride = view.strides[dimension];
  const int64_t length = std::exchange(lines[dimension], 1);
  std::vector<int64_t> positions(length);
  std::vector<int64_t> scratch;
  ForEachIndex(lines, [&](DimSpan line) {
    const int64_t base = view.At(line);
    for (int64_t j = 0; j < length; ++j) positions[j] = base + j * stride;
    MergeSort(positions, scratch, goes_before);
    for (size_t i = 0; i < readers.size(); ++i) {
      for (int64_t j = 0; j < length; ++j) {
        writers[i].Set(base + j * stride, readers[i][positions[j]]);
      }
    }
  });
  return results;
}

std::vector<Literal> TopK(const Shape& shape, const Literal& operand, bool largest) {
  std::vector<Literal> results;
  for (const Shape* leaf : shape.leaves()) results.emplace_back(*leaf);
  const int64_t length = operand.shape().dims().back();
  const int64_t k = results[0].shape().dims().back();
  const Reader reader(operand);
  const Writer values(results[0]);
  std::vector<std::pair<int64_t, int64_t>> ranked(length);  // By key, then by index.
  for (int64_t line = 0; line * k < results[0].size(); ++line) {
    for (int64_t j = 0; j < length; ++j) {
      const int64_t key = OrderKey(operand.type(), reader[line * length + j]);
      ranked[j] = {largest ? ~key : key, j};
    }
    std::ranges::partial_sort(ranked, ranked.begin() + k);
    for (int64_t j = 0; j < k; ++j) {
      values.Set(line * k + j, reader[line * length + ranked[j].second]);
      results[1].SetInteger(line * k + j, ranked[j].second);
    }
  }
  return results;
}

}  // namespace hlokit::eval
