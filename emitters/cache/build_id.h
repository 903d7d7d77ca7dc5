#ifndef HLOKIT_EMITTERS_CACHE_BUILD_ID_H_
#define HLOKIT_EMITTERS_CACHE_BUILD_ID_H_

#include <string_view>

namespace hlokit {

// The linker's digest of the program or shared library that holds this code, and with it LLVM,
// libdevice and the PTX compiler. Empty if it was linked without --build-id.
std::string_view BuildId();

}  // namespace hlokit

#endif  // HLOKIT_EMITTERS_CACHE_BUILD_ID_H_
