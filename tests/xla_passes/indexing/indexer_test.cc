#include "xla_passes/indexing/indexer.h"

#include <catch2/catch_test_macros.hpp>
#include <optional>
#include <vector>

#include "hlo/data/random_arguments.h"
#include "hlo/eval/interpreter.h"
#include "hlo/text/printer.h"
#include "tests/random/random_module.h"
#include "tests/support/inputs.h"
#include "tests/xla_passes/indexing/evaluate.h"

namespace hlokit {
namespace {

// The value of each instruction but the root, by the interpreter, which uses no maps.
std::vector<Literal> ValuesOf(const Module& module) {
  const std::vector<Literal> arguments = *RandomArguments(module, 1);
  const Instruction* moved = module.entry()->root()->operand(0)->operand(0);
  std::vector<Literal> values;
  for (const Instruction* instruction : module.entry()->instructions()) {
    if (instruction == module.entry()->root()) break;
    std::vector<Literal> operands;
    for (const Instruction* operand : instruction->operands()) {
      operands.push_back(values[operand->index()]);
    }
    Literal value = instruction->op() == Op::kParameter ? arguments[instruction->parameter_number()]
                                                        : Evaluate(*instruction, operands)->at(0);
    // Distinct elements, so that a wrong index cannot find the right value.
    if (instruction == moved) {
      for (int64_t i = 0; i < value.size(); ++i) value.SetInteger(i, 1000 + i);
    }
    values.push_back(std::move(value));
  }
  return values;
}

std::optional<int64_t> ElementAt(const Literal& literal, const std::vector<int64_t>& index) {
  int64_t position = 0;
  for (int d = 0; d < literal.shape().rank(); ++d) {
    if (index[d] < 0 || index[d] >= literal.shape().dim(d)) return std::nullopt;
    position = position * literal.shape().dim(d) + index[d];
  }
  return literal.GetInteger(position);
}

// The first value whose guard holds, or else the last.
const Read& Chosen(const Reads& reads, const Point& point) {
  for (const Read& read : reads) {
    const auto holds = [&](const Constraint& constraint) {
      const int64_t value = point.ValueOf(constraint.expr);
      return constraint.range.min <= value && value <= constraint.range.max;
    };
    if (read.role == Read::Role::kValue && std::ranges::all_of(read.guard, holds)) return read;
  }
  return reads.back();
}

TEST_CASE("At every index of a random move, the map names the element that the interpreter took") {
  int64_t elements = 0;
  for (uint64_t seed = 0; seed < 600; ++seed) {
    const std::unique_ptr<Module> module = random::RandomModule(
        seed, {.profile = random::Profile::kMoves, .steps = 1, .portable = true});
    const Instruction& move = *module->entry()->root()->operand(0);
    // A bitcast may change the sign too, and then the numbers differ.
    if (move.shape().type() != ElementType::kS32) continue;
    if (move.shape().element_count() == 0 || move.shape().element_count() > 3000) continue;
    const std::vector<Literal> values = ValuesOf(*module);

    Indexer indexer;
    Index index;
    for (const int64_t size : move.shape().dims()) {
      index.push_back(indexer.context().Variable(size));
    }
    const Reads reads = indexer.ReadsOf(move, index);
    const auto element = [&](const Instruction& source, const std::vector<int64_t>& at) {
      return ElementAt(values[source.index()], at).value_or(INT64_MIN);
    };
    ForEachPoint({move.shape().dims().begin(), move.shape().dims().end()},
                 [&](const std::vector<int64_t>& at) {
                   const Point point = {at, element};
                   const Read& read = Chosen(reads, point);
                   if (element(*read.operand, point.ValueOf(read.index)) != element(move, at)) {
                     FAIL("seed " << seed << "\n" << PrintModule(*module));
                   }
                   ++elements;
                 });
  }
  CHECK(elements > 100000);
}

TEST_CASE("A narrow read of a concatenate reaches only the operand that it needs") {
  const std::unique_ptr<Module> module = ParseOrFail(R"(body {
    a = f32[4] parameter(0)
    b = f32[6] parameter(1)
    ROOT all = f32[14] concatenate(a, b, a), dimensions={0}
  })");
  Indexer indexer;
  const Expr i = indexer.context().Variable(3);
  const Reads reads = indexer.ReadsOf(*module->entry()->root(), {i + 5});
  REQUIRE(reads.size() == 1);
  CHECK(reads[0].operand->name() == "b");
  CHECK(reads[0].index[0] == i + 1);
  CHECK(indexer.ReadsOf(*module->entry()->root(), {i + 8}).size() == 2);
}

}  // namespace
}  // namespace hlokit
