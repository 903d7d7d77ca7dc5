#ifndef HLOKIT_XLA_PASSES_LIBRARY_CALLS_CONFIG_H_
#define HLOKIT_XLA_PASSES_LIBRARY_CALLS_CONFIG_H_

#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "hlo/ir/instruction.h"

namespace hlokit::library {

// The settings in a call's `backend_config`, which is JSON or, for a call through XLA's FFI, a flat
// dictionary in MLIR's syntax. Versions of XLA nest the JSON differently, so a key is found at any
// depth. An absent key reads as Protobuf's default.
class Config {
 public:
  static absl::StatusOr<Config> Of(const Instruction& call);

  std::string_view Word(std::string_view key) const;
  double Number(std::string_view key, double fallback = 0) const;
  bool Flag(std::string_view key) const { return Word(key) == "true"; }
  Dims List(std::string_view key) const;
  // LAPACK's options are the codes of letters.
  bool IsLetter(std::string_view key, char letter) const { return Number(key) == letter; }

 private:
  // The elements of a list are joined by commas.
  absl::flat_hash_map<std::string, std::string> values_;
};

}  // namespace hlokit::library

#endif  // HLOKIT_XLA_PASSES_LIBRARY_CALLS_CONFIG_H_
