#include <algorithm>

#include "xla_passes/expand/structure.h"
#include "xla_passes/library_calls/meanings.h"

namespace hlokit::library {
namespace {

bool IsRowMajor(Value x) {
  return x.shape().layout().minor_to_major == Layout::RowMajor(x.rank()).minor_to_major;
}

}  // namespace

// Keys, and perhaps values, are sorted stably along each row. The order is that of the bits, except
// that the two zeros tie.
absl::StatusOr<Values> RadixSort(const LibraryCall& call) {
  const Value keys = call.operands[0];
  HLOKIT_REQUIRE(
      keys.rank() > 0 && !IsComplex(keys.type()) && std::ranges::all_of(call.operands, IsRowMajor),
      "it needs row-major arrays");
  std::vector<ElementType> types;
  for (const Value operand : call.operands) types.insert(types.end(), 2, operand.type());
  Computation* order =
      expand::DefineScalar(keys.computation(), "order", types, [&](const Values& in) {
        const Value precedes = Compare(in[0], call.config.Flag("descending") ? "GT" : "LT", in[1]);
        if (!IsFloat(keys.type())) return precedes;
        precedes.instruction()->Set(Attr::kType, std::string("TOTALORDER"));
        return precedes & Compare(in[0], "NE", in[1]);
      });
  HLOKIT_ASSIGN_OR_RETURN(const Value sorted, TryEmit(keys.computation(), Op::kSort, call.operands,
                                                      {{Attr::kDimensions, Dims{keys.rank() - 1}},
                                                       {Attr::kIsStable, true},
                                                       {Attr::kToApply, order}}));
  return call.operands.size() == 1 ? Values{sorted} : Elements(sorted);
}

// In memory the array is [column_length, row_length, vector_length], and is summed along the
// second.
absl::StatusOr<Values> PrefixSum(const LibraryCall& call) {
  const Config& config = call.config;
  const Value x = call.operands[0];
  const double lengths[] = {config.Number("column_length"), config.Number("row_length"),
                            config.Number("vector_length")};
  HLOKIT_REQUIRE(config.Word("kind") == "1" || config.Word("kind") == "SUM", "it is no sum");
  HLOKIT_REQUIRE(
      std::ranges::min(lengths) >= 1 &&
          lengths[0] * lengths[1] * lengths[2] == static_cast<double>(x.shape().element_count()) &&
          std::ranges::all_of(lengths, [](double n) { return n == std::floor(n); }),
      "its lengths do not fit its operand");
  const Dims& order = x.shape().layout().minor_to_major;
  const Dims in_memory(order.rbegin(), order.rend());
  const Value stored = Transpose(x, in_memory);
  const Value rows = Reshape(stored, Dims(std::begin(lengths), std::end(lengths)));
  const Value zeros = Splat(x.computation(), x.type(), 0, {rows.dim(0), rows.dim(2)});
  Computation* step =
      expand::Define(x.computation(), "step", {zeros.shape(), zeros.shape()}, [](const Values& in) {
        const Value sum = in[0] + in[1];
        return Tuple({sum, sum});
      });
  const Value scan = Emit(x.computation(), Op::kScan, {rows, zeros},
                          {{Attr::kDimensions, Dims{1}},
                           {Attr::kNumCarries, int64_t{1}},
                           {Attr::kIsReverse, config.Flag("is_reverse")},
                           {Attr::kIsAssociative, true},
                           {Attr::kToApply, step}});
  Dims back(x.rank());
  for (int d = 0; d < x.rank(); ++d) back[in_memory[d]] = d;
  return Values{Transpose(Reshape(Element(scan, 0), stored.dims()), back)};
}

}  // namespace hlokit::library
