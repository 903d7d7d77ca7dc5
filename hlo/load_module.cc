#include "hlo/load_module.h"

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "hlo/text/parser.h"
#include "support/status_macros.h"

namespace hlokit {
namespace {

absl::Status CannotRead(const std::string& path) {
  const std::error_code error(errno, std::generic_category());
  return {error == std::errc::no_such_file_or_directory ? absl::StatusCode::kNotFound
                                                        : absl::StatusCode::kInvalidArgument,
          absl::StrCat(path, ":1:1: cannot read the file: ", error.message())};
}

// Reads to the end without asking for the size, so that pipes work.
absl::StatusOr<std::string> ReadBytes(const std::string& path) {
  std::FILE* file = path == "-" ? stdin : std::fopen(path.c_str(), "rb");
  if (file == nullptr) return CannotRead(path);
  const absl::Cleanup close = [file] {
    if (file != stdin) std::fclose(file);
  };
  std::string bytes;
  char block[1 << 16];
  while (std::feof(file) == 0) {
    bytes.append(block, std::fread(block, 1, sizeof(block), file));
    if (std::ferror(file) != 0) return CannotRead(path);
  }
  return bytes;
}

}  // namespace

absl::StatusOr<InputFormat> InputFormatNamed(std::string_view name) {
  if (name.empty() || name == "auto") return InputFormat::kAuto;
  if (name == "hlo" || name == "txt") return InputFormat::kText;
  if (name == "pb") return InputFormat::kBinaryProto;
  if (name == "pbtxt") return InputFormat::kTextProto;
  return absl::InvalidArgumentError(
      absl::StrCat("unknown input format '", name, "': expected auto, hlo, txt, pb or pbtxt"));
}

absl::StatusOr<LoadedModule> LoadModule(const std::string& path, InputFormat format) {
  HLOKIT_ASSIGN_OR_RETURN(const std::string bytes, ReadBytes(path));
  return LoadModuleFromBytes(bytes, path == "-" ? "<stdin>" : path, format);
}

absl::StatusOr<LoadedModule> LoadModuleFromBytes(std::string_view bytes, const std::string& file,
                                                 InputFormat format) {
  if (format == InputFormat::kBinaryProto || format == InputFormat::kTextProto) {
    return absl::InvalidArgumentError(absl::StrCat(file, ":1:1: only HLO text can be read"));
  }
  LoadedModule loaded;
  HLOKIT_ASSIGN_OR_RETURN(loaded.module,
                          ParseModule(bytes, {.file = file, .warnings = &loaded.warnings}));
  return loaded;
}

}  // namespace hlokit
