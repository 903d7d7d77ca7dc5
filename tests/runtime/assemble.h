#ifndef HLOKIT_TESTS_RUNTIME_ASSEMBLE_H_
#define HLOKIT_TESTS_RUNTIME_ASSEMBLE_H_

#include <string>
#include <string_view>

namespace hlokit {

// Turns LLVM assembly into NVPTX bitcode. If it calls `__nv_` functions, libdevice is linked and
// inlined as the compiler does it.
std::string Assemble(std::string_view llvm_ir);

}  // namespace hlokit

#endif  // HLOKIT_TESTS_RUNTIME_ASSEMBLE_H_
