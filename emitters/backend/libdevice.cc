#include "emitters/backend/libdevice.h"

asm(".pushsection .rodata\n"
    ".balign 16\n"
    ".hidden hlokit_libdevice_begin, hlokit_libdevice_end\n"
    "hlokit_libdevice_begin:\n"
    ".incbin \"" HLOKIT_LIBDEVICE_PATH
    "\"\n"
    "hlokit_libdevice_end:\n"
    ".popsection\n");

// NOLINTBEGIN(readability-identifier-naming): the labels above.
extern "C" const char hlokit_libdevice_begin[];
extern "C" const char hlokit_libdevice_end[];
// NOLINTEND(readability-identifier-naming)

namespace hlokit {

std::string_view LibdeviceBitcode() {
  return {&hlokit_libdevice_begin[0], &hlokit_libdevice_end[0]};
}

}  // namespace hlokit
