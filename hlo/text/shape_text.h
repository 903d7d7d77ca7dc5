#ifndef HLOKIT_HLO_TEXT_SHAPE_TEXT_H_
#define HLOKIT_HLO_TEXT_SHAPE_TEXT_H_

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "hlo/ir/computation.h"
#include "hlo/ir/shape.h"
#include "hlo/text/lexer.h"

namespace hlokit {

// Whether a shape comes next, as opposed to a name or an op.
bool AtShape(Lexer& lexer);

// Reads a shape and verifies it. `f32[2] {0}` has a layout unless `value_follows`.
bool ReadShape(Lexer& lexer, Shape& shape, bool value_follows = false);

// The module attribute `entry_computation_layout={(f32[2]{0})->f32[]}`.
struct EntryLayout {
  std::vector<Shape> parameters;
  Shape result;

  static std::optional<EntryLayout> Parse(std::string_view text);
  std::string ToString() const;
  // Whether `entry` has these shapes, in any layout.
  bool Fits(const Computation& entry) const;
};

}  // namespace hlokit

#endif  // HLOKIT_HLO_TEXT_SHAPE_TEXT_H_
