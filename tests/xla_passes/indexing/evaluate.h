#ifndef HLOKIT_TESTS_XLA_PASSES_INDEXING_EVALUATE_H_
#define HLOKIT_TESTS_XLA_PASSES_INDEXING_EVALUATE_H_

#include <cstdint>
#include <functional>
#include <vector>

#include "xla_passes/indexing/expr.h"

namespace hlokit {

// Evaluates expressions the plain way.
struct Point {
  // By variable number.
  std::vector<int64_t> variables;
  std::function<int64_t(const Instruction& source, const std::vector<int64_t>& index)> element;

  int64_t ValueOf(Expr expr) const;
  std::vector<int64_t> ValueOf(const Index& index) const;
};

// Calls `visit` for every point of the box from 0 to `sizes`.
void ForEachPoint(const std::vector<int64_t>& sizes,
                  const std::function<void(const std::vector<int64_t>&)>& visit);

}  // namespace hlokit

#endif  // HLOKIT_TESTS_XLA_PASSES_INDEXING_EVALUATE_H_
