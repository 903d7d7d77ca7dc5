#include "tests/hlo/eval/run.h"

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_join.h"
#include "hlo/data/format.h"
#include "hlo/eval/interpreter.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/module.h"
#include "hlo/text/parser.h"

namespace hlokit::testing {

std::unique_ptr<Module> Parse(std::string_view text) {
  return ValueOf(ParseModule(text, {.file = "test.hlo"}));
}

std::string Run(std::string_view text, const InterpretOptions& options) {
  const absl::StatusOr<std::vector<Literal>> results = Interpret(*Parse(text), {}, options);
  if (!results.ok()) return results.status().ToString();
  return absl::StrJoin(*results, "; ", [](std::string* out, const Literal& literal) {
    *out += FormatLiteral(literal);
  });
}

}  // namespace hlokit::testing
