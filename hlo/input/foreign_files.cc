#include "hlo/input/foreign_files.h"

#include <algorithm>
#include <array>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "hlo/text/lexer.h"

namespace hlokit {
namespace {

constexpr std::string_view kConvert =
    "In JAX, use jit(f).lower(...).as_text(\"hlo\"); or convert it with xla-translate "
    "--stablehlo-to-hlo-text";
constexpr std::string_view kTakeDump =
    "In the folder of --xla_dump_to, the HLO is in *.before_optimizations.txt";
constexpr std::string_view kUnpack = "Unpack it first: only gzip is read as it is";

struct Kind {
  std::string_view name;
  std::string_view advice;
  // It starts with one of the first, after any comments, or contains one of the second.
  std::array<std::string_view, 5> starts;
  std::array<std::string_view, 4> signs;
};

constexpr Kind kKinds[] = {
    {"an archive", kUnpack, {"PK\x03\x04", "7z\xBC\xAF"}, {{{"\0ustar", 6}}}},
    {"a compressed file", kUnpack, {"\x28\xB5\x2F\xFD", "\xFD\x37zXZ", "BZh", "\x04\x22M\x18"}},
    {"a NumPy array", "Give its folder to run_hlo_module as --input_dir", {"\x93NUMPY"}},
    {"a cubin or a program", kTakeDump, {"\177ELF"}},
    {"LLVM bitcode", kTakeDump, {"BC\xC0\xDE"}},
    {"StableHLO (MLIR bytecode)", kConvert, {"ML\xEFR"}},
    {"a Git LFS pointer", "`git lfs pull` fetches the file", {"version https://git-lfs"}},
    {"a web page", "Save the raw file instead", {"<!DOCTYPE", "<!doctype", "<html"}},
    {"a quoted string", "Print it, or write it to a file, rather than its repr", {}, {"\\nENTRY "}},
    {"one of XLA's own MLIR stages", kTakeDump, {}, {" xla_gpu.", " xla.loop ", "llvm.func "}},
    {"StableHLO (MLIR)",
     kConvert,
     {"#loc", "\"builtin.module\"", "module @", "module attributes"},
     {"func.func", " stablehlo.", "\"stablehlo.", "\"mhlo."}},
    {"LLVM IR", kTakeDump, {"; ModuleID", "source_filename", "target ", "define "}, {"\ndefine "}},
    {"PTX", kTakeDump, {".version "}},
    {"a jaxpr", "In JAX, use jit(f).lower(...).as_text(\"hlo\")", {"{ lambda "}},
    {"a drawing of a graph", kTakeDump, {"digraph "}},
    {"a buffer assignment", kTakeDump, {"BufferAssignment:", "allocation 0:"}},
};

bool StartsAsHlo(std::string_view bytes) {
  Lexer lexer(bytes);
  return lexer.TryWord("HloModule") || lexer.TryWord("ENTRY");
}

// Null if it is none of them.
const Kind* KindOf(std::string_view bytes) {
  if (StartsAsHlo(bytes)) return nullptr;
  const std::string_view code = bytes.substr(Lexer(bytes).Mark());
  const auto starts = [code](std::string_view start) {
    return !start.empty() && code.starts_with(start);
  };
  const auto has = [code](std::string_view sign) {
    return !sign.empty() && absl::StrContains(code, sign);
  };
  const auto* found = std::ranges::find_if(kKinds, [&](const Kind& kind) {
    return std::ranges::any_of(kind.starts, starts) || std::ranges::any_of(kind.signs, has);
  });
  return found != std::end(kKinds) ? found : nullptr;
}

}  // namespace

bool IsStableHlo(std::string_view bytes) {
  const Kind* kind = KindOf(bytes);
  return kind != nullptr && kind->advice == kConvert;
}

std::optional<std::string> DescribeForeignFile(std::string_view bytes) {
  if (StartsAsHlo(bytes)) return std::nullopt;
  if (const Kind* kind = KindOf(bytes))
    return absl::StrCat("this is ", kind->name, ", not HLO text. ", kind->advice);
  if (absl::StrContains(bytes, '\0')) {
    return absl::StrCat("this is a binary file, not HLO text. ", kTakeDump);
  }
  const std::string_view code = bytes.substr(Lexer(bytes).Mark());
  if (code.empty() || code.find_first_of("={") != std::string_view::npos) return std::nullopt;
  return absl::StrCat("this text has no HLO in it. ", kTakeDump);
}

}  // namespace hlokit
