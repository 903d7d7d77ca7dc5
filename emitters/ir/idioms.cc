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

Values UnrolledFor(Value zero, int64_t limit, int64_t stride, int copies, Values state,
                   absl::FunctionRef<void(Value, Values&)> body) {
  if (limit <= stride * copies) {
    for (int64_t i = 0; i < limit; i += stride) body(zero.Integer(i), state);
    return state;
  }
  return For(zero, zero.Integer(limit), stride * copies, state, [&](Value i, Values& current) {
    for (int copy = 0; copy < copies; ++copy) body(copy == 0 ? i : i + copy * stride, current);
  });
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
