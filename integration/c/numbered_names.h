#ifndef HLOKIT_INTEGRATION_C_NUMBERED_NAMES_H_
#define HLOKIT_INTEGRATION_C_NUMBERED_NAMES_H_

#include <string>
#include <string_view>

namespace hlokit {

// XlaBuilder ends each name with a dot and a number, and aborts when it is to call a module in
// which one has no dot. So if all names in `before` have one, this gives one to all in `after`.
// Needs: two HloModuleProtos that WriteProto wrote.
void KeepNamesNumbered(std::string_view before, std::string& after);

}  // namespace hlokit

#endif  // HLOKIT_INTEGRATION_C_NUMBERED_NAMES_H_
