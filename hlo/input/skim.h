#ifndef HLOKIT_HLO_INPUT_SKIM_H_
#define HLOKIT_HLO_INPUT_SKIM_H_

#include <cstdint>
#include <string_view>

// Count a module's instructions without reading them, in linear time and no memory. Of several on
// one line of text, only one counts.
namespace hlokit {

int64_t SkimText(std::string_view text);
int64_t SkimTextProto(std::string_view text);
int64_t SkimBinaryProto(std::string_view bytes);

}  // namespace hlokit

#endif  // HLOKIT_HLO_INPUT_SKIM_H_
