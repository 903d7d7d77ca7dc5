#include "tests/support/random_fusion.h"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "hlo/data/random_stream.h"

namespace hlokit {
namespace {

using Sizes = std::vector<int64_t>;

constexpr int64_t kMaxElements = 6000;
constexpr size_t kMaxRank = 5;

constexpr const char* kCombiners = R"(
add { a = $T[] parameter(0)  b = $T[] parameter(1)  ROOT r = $T[] add(a, b) }
max { a = $T[] parameter(0)  b = $T[] parameter(1)  ROOT r = $T[] maximum(a, b) }
xor_and_min {
  a = $T[] parameter(0)  b = $T[] parameter(1)  c = $T[] parameter(2)  d = $T[] parameter(3)
  x = $T[] xor(a, c)  m = $T[] minimum(b, d)
  ROOT r = ($T[], $T[]) tuple(x, m)
}
less { a = $T[] parameter(0)  b = $T[] parameter(1)  ROOT r = pred[] compare(a, b), direction=LT }
)";

std::string List(const Sizes& numbers) { return absl::StrJoin(numbers, ","); }
int64_t Count(const Sizes& dims) {
  return std::reduce(dims.begin(), dims.end(), int64_t{1}, std::multiplies());
}

struct Array {
  std::string name;
  Sizes dims;
  std::string shape;

  int64_t rank() const { return std::ssize(dims); }
};

class Generator {
 public:
  explicit Generator(uint64_t seed) : random_(seed) {
    constexpr const char* kTypes[] = {"s32", "s32", "s32", "u16", "s8", "s64", "s4"};
    type_ = kTypes[Below(std::ssize(kTypes))];
  }

  std::string Fusion(int size) {
    pool_ = {Parameter(RandomDims())};
    for (int i = 0; i < size; ++i) {
      const Array x = Recent();
      const int64_t kind = Below(10);
      const Array y = kind < 4 ? Move(x) : kind < 8 ? Combine(x) : Fold(x);
      if (Count(y.dims) <= kMaxElements && y.dims.size() <= kMaxRank &&
          (Count(y.dims) > 0 || OneIn(4))) {
        pool_.push_back(y);
      }
    }
    std::vector<Array> results = {pool_.back()};
    while (OneIn(2)) results.push_back(pool_[Below(std::ssize(pool_))]);
    return Finish(results);
  }

  std::string OneMove() {
    type_ = "s32";
    pool_ = {Parameter(RandomDims())};
    return Finish({Move(pool_[0])});
  }

 private:
  int64_t Below(int64_t limit) { return random_.Below(limit); }
  int64_t Between(int64_t low, int64_t high) { return low + Below(high - low + 1); }
  bool OneIn(int64_t n) { return Below(n) == 0; }

  Sizes Permutation(int64_t size) {
    Sizes order(size);
    std::iota(order.begin(), order.end(), 0);
    for (int64_t i = size - 1; i > 0; --i) std::swap(order[i], order[Below(i + 1)]);
    return order;
  }

  Sizes RandomDims() {
    constexpr int64_t kSizes[] = {1, 2, 3, 4, 4, 5, 6, 8, 12, 16, 17, 32, 33, 64, 130};
    Sizes dims;
    for (int64_t rank = Between(1, 3); rank > 0; --rank) {
      dims.push_back(kSizes[Below(std::ssize(kSizes))]);
      if (Count(dims) > kMaxElements / 2) dims.pop_back();
    }
    return dims;
  }

  Sizes Factorization(int64_t count) {
    Sizes dims;
    for (int64_t rank = Below(3); rank > 0 && count > 0; --rank) {
      int64_t divisor = Between(1, std::min<int64_t>(count, 40));
      while (count % divisor != 0) --divisor;
      dims.push_back(divisor);
      count /= divisor;
    }
    dims.insert(dims.begin() + Below(std::ssize(dims) + 1), count);
    return dims;
  }

  std::string ShapeOf(const Sizes& dims, const std::string& type) {
    Sizes order = Permutation(std::ssize(dims));
    if (!OneIn(4)) std::ranges::sort(order, std::greater());
    const char* packing = type == "s4" ? ":E(4)" : "";
    return absl::StrCat(type, "[", List(dims), "]",
                        dims.empty() ? "" : absl::StrCat("{", List(order), packing, "}"));
  }

  Array EmitAs(Array result, const std::string& text) {
    result.name = absl::StrCat("v", next_name_++);
    absl::StrAppend(&lines_, "  ", result.name, " = ", result.shape, " ", text, "\n");
    return result;
  }

  Array Emit(const Sizes& dims, const std::string& text, const std::string& type = "") {
    return EmitAs({"", dims, ShapeOf(dims, type.empty() ? type_ : type)}, text);
  }

  Array Parameter(const Sizes& dims, const std::string& type = "") {
    return Emit(dims, absl::StrCat("parameter(", next_parameter_++, ")"), type);
  }

  Array Recent() {
    return pool_[pool_.size() - 1 - Below(std::min<int64_t>(std::ssize(pool_), 3))];
  }
  Array Scalar() {
    return OneIn(2) ? Emit({}, absl::StrCat("constant(", Below(4), ")")) : Parameter({});
  }

  // Mostly made of an earlier array, so that the graph has diamonds whose sides differ.
  Array Shaped(const Sizes& dims) {
    Array x = Recent();
    if (x.dims == dims) return x;
    const int64_t have = Count(x.dims);
    const int64_t want = Count(dims);
    if (OneIn(4) || have == 0) return Parameter(dims);
    if (have != want) {
      x = Emit({have}, absl::StrCat("reshape(", x.name, ")"));
      const int64_t low =
          Between(std::min<int64_t>(want - have, 0), std::max<int64_t>(want - have, 0));
      const Array fill = Scalar();
      x = Emit({want}, absl::StrFormat("pad(%s, %s), padding=%d_%d", x.name, fill.name, low,
                                       want - have - low));
    }
    return Emit(dims, absl::StrCat("reshape(", x.name, ")"));
  }

  // Integers that are sometimes outside any dimension.
  Array Indices(const Sizes& dims) {
    if (dims.empty() && OneIn(4)) {
      return Emit({}, absl::StrCat("constant(", Between(-2, 9), ")"), "s32");
    }
    if (OneIn(2) || pool_.size() == 1) return Parameter(dims, "s32");
    return Emit(dims, absl::StrCat("convert(", Shaped(dims).name, ")"), "s32");
  }

  std::string Starts(const Array& x) {
    std::string starts;
    for (int64_t d = 0; d < x.rank(); ++d) absl::StrAppend(&starts, ", ", Indices({}).name);
    return starts;
  }

  Sizes Within(const Sizes& dims) {
    Sizes sizes;
    for (const int64_t size : dims) {
      sizes.push_back(OneIn(2) || size == 0 ? size : Between(1, size));
    }
    return sizes;
  }

  Array Move(const Array& x) {
    switch (x.rank() == 0 ? 0 : Below(12)) {
      case 0:
        return Broadcast(x);
      case 1:
        return Emit(Factorization(Count(x.dims)), absl::StrCat("reshape(", x.name, ")"));
      case 2:
        return Emit(Factorization(Count(x.dims)), absl::StrCat("bitcast(", x.name, ")"));
      case 3:
        return Transpose(x);
      case 4:
        return Emit(x.dims, absl::StrCat("copy(", x.name, ")"));
      case 5:
        return Emit(x.dims,
                    absl::StrCat("reverse(", x.name, "), dimensions={", Below(x.rank()), "}"));
      case 6:
        return Slice(x);
      case 7:
        return Pad(x);
      case 8:
        return Concatenate(x);
      case 9: {
        const Sizes sizes = Within(x.dims);
        const std::string starts = Starts(x);
        return Emit(sizes, absl::StrCat("dynamic-slice(", x.name, starts,
                                        "), dynamic_slice_sizes={", List(sizes), "}"));
      }
      case 10: {
        const Array update = Shaped(Within(x.dims));
        return EmitAs(
            x, absl::StrCat("dynamic-update-slice(", x.name, ", ", update.name, Starts(x), ")"));
      }
      default:
        return Gather(x);
    }
  }

  Array Broadcast(const Array& x) {
    const int64_t added = Below(x.rank() + 1);
    Sizes dims = x.dims;
    dims.insert(dims.begin() + added, Between(1, 40));
    Sizes kept(x.rank());
    for (int64_t d = 0; d < x.rank(); ++d) kept[d] = d < added ? d : d + 1;
    return Emit(dims, absl::StrCat("broadcast(", x.name, "), dimensions={", List(kept), "}"));
  }

  Array Transpose(const Array& x) {
    const Sizes order = Permutation(x.rank());
    Sizes dims;
    for (const int64_t d : order) dims.push_back(x.dims[d]);
    return Emit(dims, absl::StrCat("transpose(", x.name, "), dimensions={", List(order), "}"));
  }

  Array Slice(const Array& x) {
    Sizes dims;
    std::vector<std::string> ranges;
    for (const int64_t size : x.dims) {
      const int64_t start = OneIn(2) ? 0 : Below(size / 2 + 1);
      const int64_t limit = OneIn(2) ? size : Between(start, size);
      const int64_t stride = OneIn(3) ? Between(2, 4) : 1;
      dims.push_back((limit - start + stride - 1) / stride);
      ranges.push_back(absl::StrFormat("[%d:%d:%d]", start, limit, stride));
    }
    return Emit(dims,
                absl::StrCat("slice(", x.name, "), slice={", absl::StrJoin(ranges, ","), "}"));
  }

  Array Pad(const Array& x) {
    Sizes dims;
    std::vector<std::string> paddings;
    for (const int64_t size : x.dims) {
      const int64_t interior = OneIn(3) ? Between(1, 2) : 0;
      const int64_t dilated = size + std::max<int64_t>(size - 1, 0) * interior;
      const int64_t low = Between(-dilated / 2, 4);
      const int64_t high = Between(-dilated / 2, 4);
      dims.push_back(low + dilated + high);
      paddings.push_back(absl::StrFormat("%d_%d_%d", low, high, interior));
    }
    const Array fill = Scalar();
    return Emit(dims, absl::StrCat("pad(", x.name, ", ", fill.name,
                                   "), padding=", absl::StrJoin(paddings, "x")));
  }

  Array Concatenate(const Array& x) {
    const int64_t d = Below(x.rank());
    Sizes dims = x.dims;
    std::vector<std::string> names = {x.name};
    for (int64_t more = OneIn(3) ? Between(4, 7) : Between(1, 2); more > 0; --more) {
      Sizes other = x.dims;
      if (!OneIn(3)) other[d] = Below(5);
      dims[d] += other[d];
      const std::string name = Shaped(other).name;
      names.insert(names.begin() + Below(std::ssize(names) + 1), name);
    }
    return Emit(
        dims, absl::StrCat("concatenate(", absl::StrJoin(names, ", "), "), dimensions={", d, "}"));
  }

  // For gather and scatter: some windows, each started in some of the dimensions.
  struct Windows {
    Sizes dims;
    Sizes sizes;
    Sizes window_dims;
    Sizes started;
    Array indices;
  };

  Windows RandomWindows(const Array& x) {
    Windows windows = {
        .sizes = Within(x.dims), .window_dims = Sizes(x.rank()), .started = Permutation(x.rank())};
    windows.dims = windows.sizes;
    windows.dims.insert(windows.dims.begin(), Between(1, 6));
    std::iota(windows.window_dims.begin(), windows.window_dims.end(), 1);
    windows.started.resize(Between(1, x.rank()));
    windows.indices = Indices({windows.dims[0], std::ssize(windows.started)});
    return windows;
  }

  Array Gather(const Array& x) {
    const Windows w = RandomWindows(x);
    return Emit(w.dims,
                absl::StrFormat("gather(%s, %s), offset_dims={%s}, collapsed_slice_dims={}, "
                                "start_index_map={%s}, index_vector_dim=1, slice_sizes={%s}",
                                x.name, w.indices.name, List(w.window_dims), List(w.started),
                                List(w.sizes)));
  }

  Array Combine(const Array& x) {
    constexpr const char* kOps[] = {"add", "add", "subtract", "xor", "multiply", "maximum"};
    const Array y = x.rank() > 0 && OneIn(8)
                        ? Emit(x.dims, absl::StrCat("iota(), iota_dimension=", Below(x.rank())))
                        : Shaped(x.dims);
    return Emit(x.dims,
                absl::StrCat(kOps[Below(std::ssize(kOps))], "(", x.name, ", ", y.name, ")"));
  }

  Array Fold(const Array& x) {
    switch (x.rank() == 0 ? 0 : Below(9)) {
      case 0:
        return Broadcast(x);
      case 1:
        return Scatter(x);
      case 2:
        return Dot(x);
      case 3:
        return Window(x);
      case 4:
        return Emit(x.dims, absl::StrFormat("sort(%s), dimensions={%d}, to_apply=less", x.name,
                                            Below(x.rank())));
      default:
        return Reduce(x);
    }
  }

  Array Reduce(const Array& x) {
    Sizes folded = Permutation(x.rank());
    folded.resize(Between(1, x.rank()));
    Sizes dims;
    Sizes kept;
    for (int64_t d = 0; d < x.rank(); ++d) {
      if (std::ranges::count(folded, d) > 0) continue;
      dims.push_back(x.dims[d]);
      kept.push_back(d);
    }
    const Array init = Scalar();
    Array result;
    if (OneIn(4)) {
      const Array other = Shaped(x.dims);
      result = {"", dims, ShapeOf(dims, type_)};
      const Array pair =
          EmitAs({"", {}, absl::StrFormat("(%s, %s)", result.shape, result.shape)},
                 absl::StrFormat("reduce(%s, %s, %s, %s), dimensions={%s}, to_apply=xor_and_min",
                                 x.name, other.name, init.name, init.name, List(folded)));
      pool_.push_back(EmitAs(result, absl::StrCat("get-tuple-element(", pair.name, "), index=0")));
      result = EmitAs(result, absl::StrCat("get-tuple-element(", pair.name, "), index=1"));
    } else {
      const char* combiner = OneIn(3) ? "max" : "add";
      result = Emit(dims, absl::StrFormat("reduce(%s, %s), dimensions={%s}, to_apply=%s", x.name,
                                          init.name, List(folded), combiner));
    }
    if (OneIn(2)) return result;
    // As in a normalization.
    const Array spread =
        Emit(x.dims, absl::StrCat("broadcast(", result.name, "), dimensions={", List(kept), "}"));
    return Emit(x.dims, absl::StrCat("subtract(", x.name, ", ", spread.name, ")"));
  }

  Array Window(const Array& x) {
    Sizes dims;
    std::vector<std::string> fields(5);
    for (const int64_t size : x.dims) {
      const Sizes numbers = {Between(1, 3), Between(1, 2), Between(1, 2),
                             Between(1, 2), Below(3),      Below(3)};
      const int64_t padded =
          (size == 0 ? 0 : (size - 1) * numbers[2] + 1) + numbers[4] + numbers[5];
      const int64_t extent = (numbers[0] - 1) * numbers[3] + 1;
      dims.push_back(padded < extent ? 0 : (padded - extent) / numbers[1] + 1);
      for (size_t i = 0; i < fields.size(); ++i) {
        absl::StrAppend(&fields[i], fields[i].empty() ? "" : "x", numbers[i]);
      }
      absl::StrAppend(&fields[4], "_", numbers[5]);
    }
    const Array init = Scalar();
    return Emit(dims, absl::StrFormat("reduce-window(%s, %s), window={size=%s stride=%s "
                                      "lhs_dilate=%s rhs_dilate=%s pad=%s}, to_apply=add",
                                      x.name, init.name, fields[0], fields[1], fields[2], fields[3],
                                      fields[4]));
  }

  Array Dot(const Array& x) {
    const int64_t d = Below(x.rank());
    const Array y = Shaped({Between(1, 40), x.dims[d]});
    Sizes dims = x.dims;
    dims.erase(dims.begin() + d);
    dims.push_back(y.dims[0]);
    return Emit(dims,
                absl::StrFormat("dot(%s, %s), lhs_contracting_dims={%d}, rhs_contracting_dims={1}",
                                x.name, y.name, d));
  }

  Array Scatter(const Array& x) {
    const Windows w = RandomWindows(x);
    const Array updates = Shaped(w.dims);
    return EmitAs(
        x, absl::StrFormat("scatter(%s, %s, %s), update_window_dims={%s}, inserted_window_dims={}, "
                           "scatter_dims_to_operand_dims={%s}, index_vector_dim=1, to_apply=add",
                           x.name, w.indices.name, updates.name, List(w.window_dims),
                           List(w.started)));
  }

  std::string Finish(const std::vector<Array>& results) const {
    const auto join = [&](std::string Array::* field) {
      return absl::StrJoin(results, ", ",
                           [&](std::string* out, const Array& array) { *out += array.*field; });
    };
    return absl::StrCat(absl::StrReplaceAll(kCombiners, {{"$T", type_}}), "body {\n", lines_,
                        "  ROOT results = (", join(&Array::shape), ") tuple(", join(&Array::name),
                        ")\n}\n");
  }

  RandomStream random_;
  std::string type_;
  std::string lines_;
  std::vector<Array> pool_;
  int next_name_ = 0;
  int next_parameter_ = 0;
};

}  // namespace

std::string RandomFusion(uint64_t seed, int size) { return Generator(seed).Fusion(size); }
std::string RandomMove(uint64_t seed) { return Generator(seed).OneMove(); }

}  // namespace hlokit
