#ifndef HLOKIT_HLO_DATA_FORMAT_H_
#define HLOKIT_HLO_DATA_FORMAT_H_

#include <cstdint>
#include <string>

#include "hlo/ir/literal.h"

namespace hlokit {

// Element `i`. A float has enough digits to tell it from every other value of its type.
std::string FormatElement(const Literal& literal, int64_t i);

// For people: `f32[2,2] {{1, 2.5}, {-inf, nan}}`, with `...` after the first `max_elements`.
std::string FormatLiteral(const Literal& literal, int64_t max_elements = INT64_MAX);

}  // namespace hlokit

#endif  // HLOKIT_HLO_DATA_FORMAT_H_
