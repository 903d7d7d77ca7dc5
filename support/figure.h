#ifndef HLOKIT_SUPPORT_FIGURE_H_
#define HLOKIT_SUPPORT_FIGURE_H_

#include <cstdint>
#include <string>
#include <string_view>

namespace hlokit {

// A count or a ratio for people to read: "0.25", "3.4", "12,000", and from a billion on "3e+10".
// Needs: value >= 0.
std::string FormatFigure(double value);

// "1 file", "1,200 files".
std::string Counted(int64_t count, std::string_view noun);

}  // namespace hlokit

#endif  // HLOKIT_SUPPORT_FIGURE_H_
