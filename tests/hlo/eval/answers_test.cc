// The interpreter against answers that it had no part in: NumPy's and XLA:CPU's.

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "catch2/catch_test_macros.hpp"
#include "hlo/data/compare.h"
#include "hlo/data/npy.h"
#include "hlo/eval/interpreter.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/module.h"
#include "tests/hlo/eval/run.h"

namespace hlokit::testing {
namespace {

// DescribeMismatch takes the two zeros for equal.
int64_t CountWrongZeros(const Literal& expected, const Literal& actual) {
  int64_t count = 0;
  for (int64_t i = 0; IsFloat(expected.type()) && i < expected.size(); ++i) {
    if (expected.GetFloat(i) == 0 && expected.GetBits(i) != actual.GetBits(i)) ++count;
  }
  return count;
}

// Each module in the file returns its results, and then the same number of XLA's answers.
void CheckRecorded(std::string_view name, const Tolerance& tolerance, bool zeros_have_signs) {
  const std::string text =
      ReadFileOrFail(absl::StrCat("tests/hlo/eval/xla_answers/", name, ".hlo"));
  REQUIRE(text.starts_with("HloModule"));
  for (const std::string_view module_text : absl::StrSplit(text, "\n\n")) {
    const std::unique_ptr<Module> module = Parse(module_text);
    INFO(module->name());
    const std::vector<Literal> leaves = ValueOf(Interpret(*module, {}));
    const std::span<const Literal> actual = std::span(leaves).first(leaves.size() / 2);
    const std::span<const Literal> expected = std::span(leaves).subspan(actual.size());
    CHECK(DescribeMismatch(expected, actual, tolerance).value_or("agree") == "agree");
    for (size_t i = 0; zeros_have_signs && i < actual.size(); ++i) {
      INFO("output " << i);
      CHECK(CountWrongZeros(expected[i], actual[i]) == 0);
    }
  }
}

TEST_CASE("ops with dimension numbers match XLA exactly") {
  CheckRecorded("arrays", Tolerance::Exact(), /*zeros_have_signs=*/false);
}

TEST_CASE("factorizations, solves and transforms match XLA") {
  CheckRecorded("solvers", {.absolute = 2e-5, .relative = 1e-5}, /*zeros_have_signs=*/false);
}

TEST_CASE("edge values of arithmetic and conversions match XLA exactly") {
  CheckRecorded("exact_edges", Tolerance::Exact(), /*zeros_have_signs=*/true);
}

TEST_CASE("edge values of transcendental functions match XLA") {
  CheckRecorded("rounded_edges", {.absolute = 0, .relative = 4e-6}, /*zeros_have_signs=*/true);
}

TEST_CASE("the modules after bug reports match NumPy") {
  const std::filesystem::path reports = "testdata/reports";
  const std::string index = ReadFileOrFail(reports / "index.tsv");
  const std::vector<std::string_view> rows = absl::StrSplit(index, '\n', absl::SkipEmpty());
  REQUIRE(rows.size() > 1);
  for (const std::string_view row : std::span(rows).subspan(1)) {
    const std::string_view name = row.substr(0, row.find('\t'));
    INFO(name);
    const std::filesystem::path directory = reports / name;
    const std::unique_ptr<Module> module = Parse(ReadFileOrFail(directory / "module.hlo"));
    const std::vector<Literal> actual =
        ValueOf(Interpret(*module, ValueOf(ReadArguments(directory, *module))));
    const Tolerance tolerance =
        name == "kinematic_chain" ? Tolerance{1e-5, 1e-5} : Tolerance::Exact();
    CHECK(DescribeMismatch(ValueOf(ReadResults(directory, *module)), actual, tolerance)
              .value_or("agree") == "agree");
  }
}

}  // namespace
}  // namespace hlokit::testing
