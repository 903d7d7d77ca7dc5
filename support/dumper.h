#ifndef HLOKIT_SUPPORT_DUMPER_H_
#define HLOKIT_SUPPORT_DUMPER_H_

#include <string>
#include <string_view>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "support/files.h"
#include "support/status_macros.h"

namespace hlokit {

// Where --xla_dump_to puts the stages of one module. By default, nowhere.
class Dumper {
 public:
  Dumper() = default;
  Dumper(std::string directory, std::string prefix)
      : directory_(std::move(directory)), prefix_(std::move(prefix)) {}

  bool enabled() const { return !directory_.empty(); }

  // Writes `directory/prefix.suffix`. `contents` is called only if dumping is enabled.
  absl::Status Dump(std::string_view suffix, absl::FunctionRef<std::string()> contents) const {
    if (!enabled()) return absl::OkStatus();
    HLOKIT_RETURN_IF_ERROR(MakeDirectory(directory_));
    return WriteFileAtomically(absl::StrCat(directory_, "/", prefix_, ".", suffix), contents());
  }

 private:
  std::string directory_;
  std::string prefix_;
};

}  // namespace hlokit

#endif  // HLOKIT_SUPPORT_DUMPER_H_
