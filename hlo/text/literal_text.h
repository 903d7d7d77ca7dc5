#ifndef HLOKIT_HLO_TEXT_LITERAL_TEXT_H_
#define HLOKIT_HLO_TEXT_LITERAL_TEXT_H_

#include <optional>
#include <string>
#include <vector>

#include "hlo/ir/constant.h"
#include "hlo/ir/literal.h"
#include "hlo/text/lexer.h"

namespace hlokit {

// Reads a value of `shape`, and appends one entry for each leaf: empty where the text is `{...}`.
bool ReadLiteral(Lexer& lexer, const Shape& shape, std::vector<std::optional<Literal>>& leaves);

// Text that ReadLiteral turns back into the same bits.
void AppendConstant(std::string& out, const Shape& shape, const Constant& constant);

}  // namespace hlokit

#endif  // HLOKIT_HLO_TEXT_LITERAL_TEXT_H_
