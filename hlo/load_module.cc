#include "hlo/load_module.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "hlo/proto/proto.h"
#include "hlo/text/lexer.h"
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

// Whether `text` starts as Protobuf's text format does: `name: "m"` or `hlo_module {`.
bool StartsWithField(std::string_view text) {
  while ((text = absl::StripLeadingAsciiWhitespace(text)).starts_with('#')) {
    text.remove_prefix(std::min(text.find('\n'), text.size()));
  }
  Lexer lexer(text);
  if (lexer.TryWord("hlo")) lexer.Try('{');
  const std::string_view field = lexer.Word();
  if (field == "hlo_module" && lexer.Try('{')) return !lexer.Word().empty() && lexer.Peek() != '=';
  return !field.empty() && lexer.Try(':') && (lexer.Peek() == '"' || lexer.Peek() == '{');
}

InputFormat GuessFormat(std::string_view bytes, std::string_view file) {
  // Every proto that we read starts with field 1, whose tag is a newline. Other tags soon follow.
  constexpr size_t kSampleSize = 4096;
  const auto is_tag = [](char c) { return c == '\x12' || c == '\x1a'; };
  if (bytes.starts_with('\n') && std::ranges::any_of(bytes.substr(0, kSampleSize), is_tag)) {
    return InputFormat::kBinaryProto;
  }
  if (StartsWithField(bytes)) return InputFormat::kTextProto;
  if (Lexer(bytes).TryWord("HloModule")) return InputFormat::kText;
  if (file.ends_with(".pb")) return InputFormat::kBinaryProto;
  return file.ends_with(".pbtxt") ? InputFormat::kTextProto : InputFormat::kText;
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
  if (format == InputFormat::kAuto) format = GuessFormat(bytes, file);
  LoadedModule loaded;
  if (format != InputFormat::kText) {
    const ProtoEncoding encoding =
        format == InputFormat::kBinaryProto ? ProtoEncoding::kBinary : ProtoEncoding::kText;
    HLOKIT_ASSIGN_OR_RETURN(loaded.module, ReadProto(bytes, {.encoding = encoding,
                                                             .file = file,
                                                             .warnings = &loaded.warnings,
                                                             .arguments = &loaded.arguments}));
    return loaded;
  }
  HLOKIT_ASSIGN_OR_RETURN(loaded.module,
                          ParseModule(bytes, {.file = file, .warnings = &loaded.warnings}));
  return loaded;
}

}  // namespace hlokit
