#include "tests/xla_passes/expand/expansion_check.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "catch2/catch_test_macros.hpp"
#include "hlo/data/random_arguments.h"
#include "hlo/eval/interpreter.h"
#include "hlo/ir/verifier.h"
#include "hlo/text/printer.h"
#include "tests/support/inputs.h"
#include "tests/support/value_of.h"
#include "xla_passes/expand/expand.h"

namespace hlokit {
namespace {

void CheckOnlyCompilableOps(const Module& module) {
  for (const Op op :
       {Op::kCholesky, Op::kCustomCall, Op::kFft, Op::kRng, Op::kRngBitGenerator,
        Op::kRngGetAndUpdateState, Op::kSelectAndScatter, Op::kTopk, Op::kTriangularSolve,
        Op::kScan, Op::kRaggedDot, Op::kScaledDot, Op::kUnknown}) {
    INFO(OpName(op));
    CHECK(CountOf(module, op) == 0);
  }
}

}  // namespace

std::string ShapeText(RandomStream& random, std::string_view type, const Dims& dims) {
  Dims order;
  for (int64_t d = 0; d < std::ssize(dims); ++d) {
    order.insert(order.begin() + random.Below(d + 1), d);
  }
  const std::string text = absl::StrCat(type, "[", absl::StrJoin(dims, ","), "]");
  return dims.empty() ? text : absl::StrCat(text, "{", absl::StrJoin(order, ","), "}");
}

std::string ModuleOf(std::string_view result, std::string_view op,
                     const std::vector<std::string>& operands, std::string_view attributes,
                     std::string_view callees) {
  std::string text = absl::StrCat("HloModule m\n", callees, "\nENTRY main {\n");
  std::vector<std::string> names;
  for (size_t i = 0; i < operands.size(); ++i) {
    names.push_back(absl::StrCat("p", i));
    absl::StrAppend(&text, "  p", i, " = ", operands[i], " parameter(", i, ")\n");
  }
  return absl::StrCat(text, "  ROOT result = ", result, " ", op, "(", absl::StrJoin(names, ", "),
                      "), ", attributes, "\n}\n");
}

std::unique_ptr<Module> Expanded(std::string_view text) {
  INFO(text);
  const std::unique_ptr<Module> original = ParseOrFail(text);
  const std::unique_ptr<Module> module = original->Clone();
  REQUIRE(ExpandOps(*module));
  REQUIRE(Verify(*module) == absl::OkStatus());
  CheckOnlyCompilableOps(*module);
  for (const Instruction* before : original->entry()->instructions()) {
    CHECK(FindOrFail(*module, before->name())->shape().ToString() == before->shape().ToString());
  }
  CHECK_FALSE(ExpandOps(*module));
  return ParseOrFail(PrintModule(*module));
}

std::vector<Literal> ArgumentsFor(std::string_view text, uint64_t seed) {
  return ValueOf(RandomArguments(*ParseOrFail(text), seed));
}

std::vector<Literal> ResultsOf(const Module& module, const std::vector<Literal>& arguments) {
  return ValueOf(Interpret(module, arguments));
}

void CheckExpansion(std::string_view text, const Tolerance& tolerance) {
  CheckExpansion(text, ArgumentsFor(text), tolerance);
}

void CheckExpansion(std::string_view text, const std::vector<Literal>& arguments,
                    const Tolerance& tolerance) {
  const std::unique_ptr<Module> expanded = Expanded(text);
  INFO(text);
  const std::vector<Literal> expected = ResultsOf(*ParseOrFail(text), arguments);
  const std::vector<Literal> actual = ResultsOf(*expanded, arguments);
  if (const auto mismatch = DescribeMismatch(expected, actual, tolerance)) FAIL_CHECK(*mismatch);
}

int CountOf(const Module& module, Op op) {
  int64_t count = 0;
  for (const Computation* computation : module.computations()) {
    count += std::ranges::count(computation->instructions(), op, &Instruction::op);
  }
  return static_cast<int>(count);
}

int SizeOf(const Module& module) {
  int size = 0;
  for (const Computation* computation : module.computations()) size += computation->size();
  return size;
}

}  // namespace hlokit
