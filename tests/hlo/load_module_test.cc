#include "hlo/load_module.h"

#include <algorithm>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "catch2/catch_test_macros.hpp"
#include "hlo/text/printer.h"
#include "tests/support/inputs.h"
#include "tests/support/value_of.h"

// Files as people save them. tests/tools/saved_files.hlo has the forms that other programs make.
namespace hlokit {
namespace {

using namespace std::string_literals;

const std::string kClean = R"(HloModule m, entry_computation_layout={(f32[2]{0})->f32[2]{0}}

FileNames
1 "my modèle.py"

FunctionNames
1 "f"

%twice (x: f32[2]) -> f32[2] {
  %x = f32[2]{0} parameter(0)
  ROOT %sum = f32[2]{0} add(%x, %x), metadata={op_name="jit(f)/a \"b\" 加"}
}

ENTRY %main (input: f32[2]) -> f32[2] {
  %input = f32[2]{0} parameter(0)
  ROOT %结果 = f32[2]{0} call(%input), to_apply=%twice
}
)";

std::string Printed(std::string_view bytes) {
  return PrintModule(*ValueOf(LoadModuleFromBytes(bytes, "f")).module);
}

std::string ErrorOf(std::string_view bytes) {
  return std::string(LoadModuleFromBytes(bytes, "f").status().message());
}

std::string With(std::string_view from, std::string_view to, std::string_view text = kClean) {
  return absl::StrReplaceAll(text, {{from, to}});
}

// In `prefix`, # stands for a number that grows from line to line.
std::string Prefixed(std::string_view prefix, std::string_view text = kClean) {
  std::string logged;
  int number = 5;
  for (const std::string_view line : absl::StrSplit(text, '\n')) {
    absl::StrAppend(&logged, With("#", absl::StrCat(number++), prefix), line, "\n");
  }
  return logged;
}

std::vector<std::string> SavedForms() {
  return {
      With("\n", "\r\n"),
      With("\n", "\r\r\n"),
      With("\n", "\r"),
      "\uFEFF" + kClean,
      With(" ", "\u00A0"),
      With(" ", "\xA0"),
      With("ROOT ", "\u200BROOT\u202F"),
      "```\n" + kClean + "```\n",
      kClean + "```\nThanks!",
      "# Hang\nRun `f({})` on the HloModule below\n```py\nx = {1}\n```\n```hlo\n" + kClean +
          "```\nIt's { slow",
      "Error: \"it hangs\"\n$ cat dump.txt\n" + kClean + "$ exit\n",
      "text = '''" + kClean + "'''\nprint(text)\n",
      "Error: " + kClean,
      Prefixed("I0521 12:04:45.8834#  15# service.cc:#] ", "Starting\n" + kClean + "Done in 5 s"),
      Prefixed("2024-05-21 12:04:45.#: I xla/service/service.cc:186] "),
      Prefixed("2024-05-21T12:04:#.8834830Z [rank#]: ", "The module: " + kClean + "Killed"),
      "I0521 12:04:45.88 15 a.cc:1] Compiling: " +
          With("ENTRY", "2024-05-21 12:04:45.8: I b.cc:2] ENTRY"),
      Prefixed("[1,0]<stdout>:"),
      Prefixed("\x1b[36m(Worker pid=#)\x1b[0m "),
      Prefixed("E   "),
      Prefixed("   #\t"),
      With("\n", "\r\n", Prefixed(">\u00A0", "```\n" + kClean + "```\nany idea?")),
  };
}

TEST_CASE("each form gives the clean file's module") {
  const std::string expected = Printed(kClean);
  for (const std::string& form : SavedForms()) {
    CAPTURE(form);
    CHECK(Printed(form) == expected);
  }
  const std::string_view body = "%body {\n  %x = f32[] parameter(0)\n}\n";
  CHECK(Printed(absl::StrCat("Look:\n```\n", body, "```\nWhy?")) == Printed(body));
}

TEST_CASE("a mistake in each form is reported on its own line") {
  for (const std::string& form : SavedForms()) {
    const std::string broken = With("add(%x,", "add(%y,", form);
    const std::string above = broken.substr(0, broken.find("add(%y"));
    const auto line = 1 + std::ranges::count(above, absl::StrContains(form, '\n') ? '\n' : '\r');
    CAPTURE(broken, ErrorOf(broken));
    CHECK(ErrorOf(broken).starts_with(absl::StrFormat("f:%d:", line)));
    CHECK(ErrorOf(broken).ends_with("operand y is not defined before its use"));
  }
}

TEST_CASE("what may have been meant is not dropped") {
  CHECK(absl::StrContains(Printed(With("my mod", "my\u00A0mod")), "my\u00A0mod"));
  CHECK(absl::StrContains(ErrorOf(kClean + "stray words\nand more\n"), "f:18:7: expected"));
  for (const std::string& twice : {kClean + kClean, Prefixed("> ", kClean + "and\n" + kClean),
                                   "```\n" + kClean + "```\n```\n" + kClean + "```\n"}) {
    CHECK(absl::StrContains(ErrorOf(twice), "a second HloModule"));
  }
}

TEST_CASE("a dump that is cut anywhere is called truncated") {
  for (size_t size = "HloModule"s.size(); size + 1 < kClean.size(); ++size) {
    const std::string error = ErrorOf(kClean.substr(0, size));
    CAPTURE(kClean.substr(0, size), error);
    // Here the first computation happens to have the entry's signature.
    if (error.empty() &&
        kClean.substr(0, size).find_last_not_of('\n') == kClean.find("}\n\nENTRY")) {
      continue;
    }
    CHECK(absl::StrContains(error, "truncated"));
  }
}

TEST_CASE("malformed files get a place and a cause") {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"dangling_computation", "5:48: computation never_defined is not defined"},
      {"element_count_overflow", "5:15: the shape f32[4294967296,4294967296,3] is too large"},
      {"empty", "1:1: the input is empty"},
      {"inconsistent_sharding_tile", "4:3: parameter has a sharding with 4 tiles but 6 devices"},
      {"shape_mismatch", "6:3: add needs operands of the same shape"},
      {"stablehlo_instead_of_hlo", "1:1: this is StableHLO"},
      {"truncated_dump", "6:67: expected an integer, found the end of the file"},
      {"wrong_operand_count", "5:3: add needs 2 operands, found 1"},
  };
  CHECK(HloFilesIn("testdata/malformed").size() == cases.size());
  for (const auto& [name, error] : cases) {
    const std::string path = absl::StrCat("testdata/malformed/", name, ".hlo");
    const absl::Status status = LoadModule(path).status();
    CAPTURE(status.message());
    CHECK(absl::IsInvalidArgument(status));
    CHECK(status.message().starts_with(absl::StrCat(path, ":", error)));
  }
}

TEST_CASE("another kind of file is named") {
  const std::pair<std::string, std::string_view> files[] = {
      {"module @jit_f {\n  func.func public @main(", "StableHLO"},
      {"See:\n```mlir\n%0 = stablehlo.add %a, %b : tensor<f32>\n```", "StableHLO"},
      {"ML\xEFR\x0dStableHLO_v1", "StableHLO"},
      {"; ModuleID = 'm'\ndefine void @f() {\n}", "LLVM IR"},
      {"//\n// Generated by LLVM\n//\n.version 8.7\n.target sm_80", "PTX"},
      {"{ lambda ; a:f32[]. let b:f32[] = sin a in (b,) }", "a jaxpr"},
      {"'" + With("\n", "\\n") + "'", "a quoted string"},
      {"dump/m.txt\0\0\0ustar\0"s + kClean, "an archive"},
      {"\x93NUMPY\1\0"s, "a NumPy array"},
      {"\1\2\0\3"s, "a binary file"},
  };
  for (const auto& [bytes, kind] : files) {
    CAPTURE(ErrorOf(bytes));
    CHECK(absl::StrContains(ErrorOf(bytes), absl::StrCat(": this is ", kind)));
  }
  CHECK(ErrorOf("Dear all,\nit hangs.").starts_with("f:1:1: this text has no HLO in it"));
}

TEST_CASE("damaged forms are read, or refused with a place") {
  std::mt19937 random(1);
  for (const std::string& form : SavedForms()) {
    for (int trial = 0; trial < 200; ++trial) {
      std::string text = form;
      text[random() % text.size()] = form[random() % form.size()];
      text.erase(random() % text.size(), random() % 100);
      const std::string error = ErrorOf(text);
      CHECK((error.empty() || error.starts_with("f:")));
    }
  }
}

TEST_CASE("too many instructions are refused before they are read") {
  constexpr int kCount = (1 << 21) + 1;
  const auto repeated = [](std::string_view instruction) {
    std::string bytes;
    for (int i = 0; i < kCount; ++i) bytes += instruction;
    return bytes;
  };
  const auto field = [](char tag, const std::string& contents) {
    std::string bytes(1, tag);
    size_t size = contents.size();
    for (; size >= 0x80; size >>= 7) bytes += static_cast<char>(size | 0x80);
    return bytes + static_cast<char>(size) + contents;
  };
  const std::string proto = field('\n', "m") + field('\x1a', repeated(field('\x12', "123456")));
  // None of these would be valid, so the message shows that they were not read.
  for (const std::string& bytes : {repeated("x = wrong\n"), "name: \"m\"" + repeated("opcode: 1\n"),
                                   proto, field('\n', proto)}) {
    CHECK(ErrorOf(bytes) == "f:1:1: the module has more than 2097152 instructions, the limit");
  }
}

}  // namespace
}  // namespace hlokit
