#include "hlo/load_module.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "hlo/input/foreign_files.h"
#include "hlo/input/plain_text.h"
#include "hlo/input/skim.h"
#include "hlo/input/surroundings.h"
#include "hlo/proto/proto.h"
#include "hlo/text/lexer.h"
#include "hlo/text/parser.h"
#include "support/files.h"
#include "support/gzip.h"
#include "support/status_macros.h"

namespace hlokit {
namespace {

// As for a pipe: the size is not known in advance, and all that has come is held in memory.
constexpr int64_t kMaxUnpackedBytes = int64_t{256} << 20;

constexpr int64_t kMaxInstructions = 1 << 21;

absl::Status TooManyInstructions(std::string_view file) {
  return InvalidFile(file, absl::StrCat("the module has more than ", kMaxInstructions,
                                        " instructions, the limit"));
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
  // Prose above a module can start with `Error: "` too.
  return !field.empty() && absl::ascii_islower(field[0]) && lexer.Try(':') &&
         (lexer.Peek() == '"' || lexer.Peek() == '{');
}

InputFormat GuessFormat(std::string_view bytes, std::string_view file) {
  // Every proto that we read starts with field 1, whose tag is a newline. Other tags soon follow.
  constexpr size_t kSampleSize = 4096;
  const auto is_tag = [](char c) { return c == '\x12' || c == '\x1a'; };
  // An unoptimized snapshot has its length before that, whose bytes but the last have their top bit
  // set.
  const size_t length = std::ranges::find_if(bytes, absl::ascii_isascii) - bytes.begin();
  const bool has_length = length > 0 && length < 5 &&
                          bytes.substr(std::min(length + 1, bytes.size())).starts_with('\n');
  if ((has_length || bytes.starts_with('\n')) &&
      std::ranges::any_of(bytes.substr(0, kSampleSize), is_tag)) {
    return InputFormat::kBinaryProto;
  }
  if (StartsWithField(bytes)) return InputFormat::kTextProto;
  if (absl::StrContains(bytes, "HloModule ")) return InputFormat::kText;
  if (file.ends_with(".pb")) return InputFormat::kBinaryProto;
  return file.ends_with(".pbtxt") ? InputFormat::kTextProto : InputFormat::kText;
}

// Reading too many takes a gigabyte, so a file that is large enough for them is skimmed first.
int64_t EstimateInstructions(std::string_view bytes, InputFormat format) {
  constexpr int64_t kLeastBytesPerInstruction = 8;
  if (std::ssize(bytes) < kMaxInstructions * kLeastBytesPerInstruction) return 0;
  if (format == InputFormat::kBinaryProto) return SkimBinaryProto(bytes);
  return format == InputFormat::kText ? SkimText(bytes) : SkimTextProto(bytes);
}

// Text that parses as it is gets no guesswork.
absl::StatusOr<std::unique_ptr<Module>> ReadText(std::string_view bytes,
                                                 const ParseOptions& options) {
  const std::optional<std::string> plain = ToPlainSpacing(bytes);
  std::string_view text = plain ? *plain : bytes;
  absl::StatusOr<std::unique_ptr<Module>> module = ParseModule(text, options);
  if (module.ok()) return module;
  const std::optional<std::string> alone = BlankSurroundings(text);
  if (alone) module = ParseModule(text = *alone, options);
  const std::optional<std::string> foreign = module.ok() ? std::nullopt : DescribeForeignFile(text);
  if (!foreign) return module;
  Lexer lexer(text, options.file);
  lexer.Fail(lexer.Mark(), *foreign);
  return lexer.status();
}

absl::StatusOr<LoadedModule> Read(std::string_view bytes, const std::string& file,
                                  InputFormat format) {
  LoadedModule loaded;
  if (format == InputFormat::kText) {
    HLOKIT_ASSIGN_OR_RETURN(loaded.module,
                            ReadText(bytes, {.file = file, .warnings = &loaded.warnings}));
    return loaded;
  }
  const ProtoEncoding encoding =
      format == InputFormat::kBinaryProto ? ProtoEncoding::kBinary : ProtoEncoding::kText;
  HLOKIT_ASSIGN_OR_RETURN(loaded.module, ReadProto(bytes, {.encoding = encoding,
                                                           .file = file,
                                                           .warnings = &loaded.warnings,
                                                           .arguments = &loaded.arguments}));
  return loaded;
}

}  // namespace

absl::StatusOr<InputFormat> InputFormatNamed(std::string_view name) {
  if (name.empty() || name == "auto") return InputFormat::kAuto;
  if (name == "hlo" || name == "txt") return InputFormat::kText;
  if (name == "pb") return InputFormat::kBinaryProto;
  if (name == "pbtxt") return InputFormat::kTextProto;
  return Invalid("unknown input format '", name, "': expected auto, hlo, txt, pb or pbtxt");
}

absl::StatusOr<LoadedModule> LoadModule(const std::string& path, InputFormat format) {
  HLOKIT_ASSIGN_OR_RETURN(const std::string bytes, ReadWholeFile(path));
  return LoadModuleFromBytes(bytes, path == "-" ? "<stdin>" : path, format);
}

absl::StatusOr<LoadedModule> LoadModuleFromBytes(std::string_view bytes, const std::string& file,
                                                 InputFormat format) {
  std::string storage;
  if (IsGzip(bytes)) {
    absl::StatusOr<std::string> unpacked = Gunzip(bytes, kMaxUnpackedBytes);
    if (!unpacked.ok()) return InvalidFile(file, unpacked.status().message());
    bytes = storage = *std::move(unpacked);
  }
  if (std::optional<std::string> text = ToPlainUtf8(bytes)) bytes = storage = *std::move(text);
  if (format == InputFormat::kAuto) format = GuessFormat(bytes, file);
  if (EstimateInstructions(bytes, format) > kMaxInstructions) return TooManyInstructions(file);
  HLOKIT_ASSIGN_OR_RETURN(LoadedModule loaded, Read(bytes, file, format));
  int64_t count = 0;
  for (const Computation* computation : loaded.module->computations()) count += computation->size();
  if (count > kMaxInstructions) return TooManyInstructions(file);
  return loaded;
}

}  // namespace hlokit
