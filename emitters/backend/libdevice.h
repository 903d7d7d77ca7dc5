#ifndef HLOKIT_EMITTERS_BACKEND_LIBDEVICE_H_
#define HLOKIT_EMITTERS_BACKEND_LIBDEVICE_H_

#include <string_view>

namespace hlokit {

// NVIDIA's math library for devices, embedded so that no toolkit is needed at run time.
std::string_view LibdeviceBitcode();

}  // namespace hlokit

#endif  // HLOKIT_EMITTERS_BACKEND_LIBDEVICE_H_
