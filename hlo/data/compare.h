#ifndef HLOKIT_HLO_DATA_COMPARE_H_
#define HLOKIT_HLO_DATA_COMPARE_H_

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "hlo/ir/literal.h"

namespace hlokit {

// A float is wrong only if it is outside both bounds. Whatever they are, NaN equals NaN and nothing
// else, an infinity equals only itself, the two zeros are equal, and integers must be exact.
struct Tolerance {
  static constexpr Tolerance Exact() { return {0, 0, false}; }

  // On |actual - expected|, and on that divided by |expected|.
  double absolute = 1e-3;
  double relative = 1e-3;
  // Whether a type narrower than f32 may also be off by one of its own values. A step of bf16 is
  // up to 8e-3, so an error in the last bit of an f32 intermediate can exceed the bounds above.
  bool allow_rounding_step = true;
};

// Nothing if the results agree. Otherwise a line for each output that does not:
//
//   output 1, f32[2,3]: 2 of 6 elements differ, first at [0,2]: expected 1.5, got 2; worst at ...
std::optional<std::string> DescribeMismatch(std::span<const Literal> expected,
                                            std::span<const Literal> actual,
                                            const Tolerance& tolerance = {});

// The row-major positions at which two arrays of one shape do not agree.
std::vector<int64_t> ElementsOutside(const Literal& expected, const Literal& actual,
                                     const Tolerance& tolerance);

}  // namespace hlokit

#endif  // HLOKIT_HLO_DATA_COMPARE_H_
