#ifndef HLOKIT_XLA_PASSES_EXPAND_GENERATORS_H_
#define HLOKIT_XLA_PASSES_EXPAND_GENERATORS_H_

// The generators of Salmon et al., "Parallel random numbers: as easy as 1, 2, 3" (2011), with XLA's
// assignment of counters to elements. Keys and counters are u64 scalars.

#include <cstdint>

#include "hlo/builder/builder.h"

namespace hlokit::expand {

using namespace build;  // NOLINT(google-build-using-namespace): expansions are written in it.
using build::Value;
using build::Values;

struct RandomWords {
  // With the dimensions asked for: u64 for a type of 64 bits, and else u32.
  Value words;
  // How many values of the counter they used.
  int64_t blocks;
};

struct WideCounter {
  // `steps` may be an array.
  WideCounter Plus(Operand steps) const;

  Value low;
  Value high;
};

RandomWords Philox(Value key, WideCounter counter, const Shape& shape);
RandomWords ThreeFry(Value key, Value counter, const Shape& shape);

}  // namespace hlokit::expand

#endif  // HLOKIT_XLA_PASSES_EXPAND_GENERATORS_H_
