#ifndef HLOKIT_HLO_TEXT_ATTRIBUTE_TEXT_H_
#define HLOKIT_HLO_TEXT_ATTRIBUTE_TEXT_H_

#include <string>

#include "hlo/ir/attribute_table.h"
#include "hlo/text/lexer.h"

namespace hlokit {

// Needs: `kind` names neither computations nor instructions, which only the parser can resolve.
bool ReadAttrValue(Lexer& lexer, AttrKind kind, AttrValue& value);

void AppendAttrValue(std::string& out, AttrKind kind, const AttrValue& value);

// In quotes, with C's escapes.
std::string Quoted(std::string_view text);

}  // namespace hlokit

#endif  // HLOKIT_HLO_TEXT_ATTRIBUTE_TEXT_H_
