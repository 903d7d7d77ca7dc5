#ifndef HLOKIT_HLO_LOAD_MODULE_H_
#define HLOKIT_HLO_LOAD_MODULE_H_

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/module.h"

namespace hlokit {

enum class InputFormat : uint8_t {
  kAuto,         // By the file's content, and then its extension.
  kText,         // `hlo` or `txt`
  kBinaryProto,  // `pb`: an HloModuleProto, HloProto or HloSnapshot.
  kTextProto,    // `pbtxt`: the same, in Protobuf's text format.
};

// The value of --input_format: auto (or empty), hlo, txt, pb or pbtxt.
absl::StatusOr<InputFormat> InputFormatNamed(std::string_view name);

struct LoadedModule {
  std::unique_ptr<Module> module;
  // A snapshot's arguments: the leaves of all parameters, in order. Otherwise empty.
  std::vector<Literal> arguments;
  // Each as `file:line:column: remark`.
  std::vector<std::string> warnings;
};

// Reads and verifies the module in a file; `-` is standard input. Every error is the input's
// fault, and reads `file:line:column: cause`.
absl::StatusOr<LoadedModule> LoadModule(const std::string& path,
                                        InputFormat format = InputFormat::kAuto);

// The same for bytes in memory. `file` is what errors name as their place.
absl::StatusOr<LoadedModule> LoadModuleFromBytes(std::string_view bytes, const std::string& file,
                                                 InputFormat format = InputFormat::kAuto);

}  // namespace hlokit

#endif  // HLOKIT_HLO_LOAD_MODULE_H_
