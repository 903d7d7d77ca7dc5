// The functions of builder.h that are made of the others, and need no MLIR themselves.

#include "emitters/ir/builder.h"

namespace hlokit {
namespace {

Values DispatchAmong(Value position, std::span<const int64_t> starts, size_t first, size_t count,
                     absl::FunctionRef<Values(size_t)> arm) {
  if (count == 1) return arm(first);
  const size_t half = count / 2;
  return position.builder().IfElse(
      position < starts[first + half],
      [&] { return DispatchAmong(position, starts, first, half, arm); },
      [&] { return DispatchAmong(position, starts, first + half, count - half, arm); });
}

}  // namespace

Values For(Value first, Value limit, int64_t stride, const Values& state,
           absl::FunctionRef<void(Value, Values&)> body) {
  Values with_counter = state;
  with_counter.push_back(first);
  with_counter = first.builder().DoWhile(with_counter, [&](Values& current) {
    const Value i = current.back();
    current.pop_back();
    body(i, current);
    current.push_back(i + stride);
    return current.back() < limit;
  });
  with_counter.pop_back();
  return with_counter;
}

Values Dispatch(Value position, std::span<const int64_t> starts,
                absl::FunctionRef<Values(size_t)> arm) {
  return DispatchAmong(position, starts, 0, starts.size(), arm);
}

Value Quotient(Value a, int64_t divisor) {
  return divisor == 1 ? a : Bitcast(AsUnsigned(a) / divisor, a.type());
}

Value Remainder(Value a, int64_t divisor) {
  return divisor == 1 ? a.Integer(0) : Bitcast(AsUnsigned(a) % divisor, a.type());
}

}  // namespace hlokit
