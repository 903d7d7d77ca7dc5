#include "tests/xla_passes/simplify/pass_check.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <limits>
#include <new>

#include "absl/strings/str_cat.h"
#include "catch2/catch_test_macros.hpp"
#include "hlo/data/random_arguments.h"
#include "hlo/data/random_stream.h"
#include "hlo/eval/interpreter.h"
#include "hlo/ir/verifier.h"
#include "hlo/text/printer.h"
#include "tests/support/inputs.h"

namespace {
std::atomic<size_t> allocated_bytes = 0;
}  // namespace

void* operator new(size_t size) {
  allocated_bytes.fetch_add(size, std::memory_order_relaxed);
  return std::malloc(std::max<size_t>(size, 1));
}
void* operator new(size_t size, const std::nothrow_t&) noexcept { return operator new(size); }
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t) noexcept { std::free(memory); }

namespace hlokit {
namespace {

void AddEdgeValues(Literal& literal, RandomStream& random) {
  using Limits = std::numeric_limits<double>;
  constexpr double kFloats[] = {-0.0, 0.0, Limits::quiet_NaN(), Limits::infinity()};
  constexpr int64_t kIntegers[] = {0, 1, -1, INT32_MIN, INT32_MAX};
  for (int64_t i = 0; i < std::min<int64_t>(literal.size(), 64); ++i) {
    if (random.Below(8) != 0) continue;
    if (IsFloat(literal.type())) literal.SetFloat(i, kFloats[random.Below(std::ssize(kFloats))]);
    if (IsInteger(literal.type())) {
      literal.SetInteger(i, kIntegers[random.Below(std::ssize(kIntegers))]);
    }
  }
}

std::vector<Literal> ResultsOf(const Module& module, const std::vector<Literal>& arguments) {
  auto results = Interpret(module, arguments);
  INFO(results.status());
  REQUIRE(results.ok());
  return *std::move(results);
}

std::vector<Shape> SignatureOf(const Computation& computation) {
  std::vector<Shape> shapes = {computation.root()->shape()};
  for (const Instruction* parameter : computation.parameters()) {
    shapes.push_back(parameter->shape());
  }
  return shapes;
}

}  // namespace

void RunAndVerify(Module& module, const PassFunction& pass) {
  const std::vector<Shape> signature = SignatureOf(*module.entry());
  pass(module);
  const absl::Status valid = Verify(module);
  INFO(valid);
  REQUIRE(valid.ok());
  CHECK(SignatureOf(*module.entry()) == signature);
}

void CheckPass(Module& module, const PassFunction& pass, uint64_t seed) {
  auto arguments = RandomArguments(module, seed);
  REQUIRE(arguments.ok());
  RandomStream random(seed);
  for (Literal& argument : *arguments) AddEdgeValues(argument, random);
  const std::vector<Literal> expected = ResultsOf(module, *arguments);
  INFO("before:\n" << PrintModule(module));
  RunAndVerify(module, pass);
  INFO("after:\n" << PrintModule(module));
  const std::vector<Literal> actual = ResultsOf(module, *arguments);
  REQUIRE(actual.size() == expected.size());
  for (size_t i = 0; i < actual.size(); ++i) {
    INFO("result " << i);
    REQUIRE(std::ranges::equal(actual[i].bytes(), expected[i].bytes()));
  }
}

std::unique_ptr<Module> Checked(std::string_view text, const PassFunction& pass) {
  std::unique_ptr<Module> module = ParseOrFail(text);
  CheckPass(*module, pass);
  return module;
}

std::unique_ptr<Module> Verified(std::string_view text, const PassFunction& pass) {
  std::unique_ptr<Module> module = ParseOrFail(text);
  RunAndVerify(*module, pass);
  return module;
}

std::string EntryText(std::string_view lines, std::string_view callees) {
  return absl::StrCat(R"(HloModule test
add_f32 { a = f32[] parameter(0)  b = f32[] parameter(1)  ROOT c = f32[] add(a, b) }
add_s32 { a = s32[] parameter(0)  b = s32[] parameter(1)  ROOT c = s32[] add(a, b) }
max_f32 { a = f32[] parameter(0)  b = f32[] parameter(1)  ROOT c = f32[] maximum(a, b) }
set_f32 { a = f32[] parameter(0)  ROOT b = f32[] parameter(1) }
)",
                      callees, "\nENTRY main {\n", lines, "\n}\n");
}

int CountOf(const Computation& computation, Op op) {
  return static_cast<int>(std::ranges::count(computation.instructions(), op, &Instruction::op));
}

int CountOf(const Module& module, Op op) {
  int count = 0;
  for (const Computation* computation : module.computations()) count += CountOf(*computation, op);
  return count;
}

std::string OpsOf(const Computation& computation) {
  std::string ops;
  for (const Instruction* instruction : computation.instructions()) {
    if (instruction->op() == Op::kParameter) continue;
    absl::StrAppend(&ops, ops.empty() ? "" : " ", instruction->op_name());
  }
  return ops;
}

double GrowthOfAllocation(const std::function<std::string(int)>& make, int size,
                          const PassFunction& pass) {
  const auto work = [&](int n) {
    const std::unique_ptr<Module> module = ParseOrFail(make(n));
    size_t bytes = 0;
    RunAndVerify(*module, [&](Module& subject) {
      const size_t before = allocated_bytes;
      pass(subject);
      bytes = allocated_bytes - before;
    });
    return static_cast<double>(bytes);
  };
  return work(8 * size) / work(size);
}

}  // namespace hlokit
