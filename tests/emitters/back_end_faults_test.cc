// The faults of LLVM and ptxas that the emitters keep clear of. Each module of testdata/gpu shows
// one, and its first lines say which.

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cmath>

#include "absl/strings/match.h"
#include "absl/strings/substitute.h"
#include "hlo/data/random_arguments.h"
#include "hlo/data/random_stream.h"
#include "hlo/eval/interpreter.h"
#include "tests/emitters/kernel_check.h"
#include "tests/support/inputs.h"
#include "tests/support/value_of.h"

namespace hlokit {
namespace {

using Catch::Generators::from_range;
using Catch::Matchers::ContainsSubstring;

// Most of the faults need a negative number, or the least one.
std::vector<Literal> HarshArguments(const Module& module) {
  std::vector<Literal> arguments = ValueOf(RandomArguments(module, 1));
  RandomStream random(1);
  for (Literal& argument : arguments) {
    for (int64_t i = 0; IsInteger(argument.type()) && i < argument.size(); ++i) {
      const uint64_t least = uint64_t{1} << (BitWidth(argument.type()) - 1);
      argument.SetInteger(i, static_cast<int64_t>(random.Below(4) == 0 ? least : random.Next()));
    }
  }
  return arguments;
}

TEST_CASE("The modules that LLVM or ptxas has miscompiled give the interpreter's results") {
  const GpuArch arch = GENERATE(from_range(TestTargets()));
  for (const std::string& path : HloFilesIn("testdata/gpu")) {
    CAPTURE(path, arch.sm);
    const std::unique_ptr<Module> module = ParseFileOrFail(path);
    const std::vector<Literal> arguments = HarshArguments(*module);
    const Compilation compilation =
        ValueOf(Compile(module->Clone(), {.kernels = {.arch = arch, .cubin = true}}));
    CHECK(DescribeMismatch(ValueOf(Interpret(*module, arguments)),
                           ValueOf(RunOnTestDevice(compilation.executable, arguments)),
                           {1e-6, 1e-6})
              .value_or("none") == "none");
  }
}

TEST_CASE("Only the sums of dots fuse a product, and the assembler may fuse none") {
  const std::string type = GENERATE("f16", "bf16", "f32", "f64");
  const auto ptx_of = [&](std::string_view root) {
    const std::string text = absl::Substitute(R"(body {
      a = $0[64,64] parameter(0)
      b = $0[64,64] parameter(1)
      v = $0[64] parameter(2)
      ab = $0[64,64] multiply(a, b)
      y = $0[64,64] subtract(ab, a)
      ROOT r = $1
    })",
                                              type, root);
    const std::string ptx = CompileOrFail(text, {.arch = {90}}).executable.units.at(0).ptx;
    for (const char* opcode : {"\tadd.", "\tsub.", "\tmul."}) {
      CHECK_THAT(ptx, !ContainsSubstring(opcode + std::string("f")) &&
                          !ContainsSubstring(opcode + std::string("bf")));
    }
    return ptx;
  };
  CHECK(!absl::StrContains(ptx_of("add(y, ab)"), "fma"));
  for (const std::string other : {"b", "v"}) {
    const bool has_tensor_cores = other == "b" && type.ends_with("16");
    CHECK(absl::StrContains(
        ptx_of("dot(y, " + other + "), lhs_contracting_dims={1}, rhs_contracting_dims={0}"),
        has_tensor_cores ? "mma.sync" : "fma.rn"));
  }
}

TEST_CASE("A sum has one value, though a warp could share it here and one thread take it there") {
  const auto [rows, steps] = GENERATE(table<int, int>({{2, 16}, {16, 1000}, {200, 40}}));
  const std::string text = absl::Substitute(R"(
    max { a = f32[] parameter(0)  b = f32[] parameter(1)  ROOT r = f32[] maximum(a, b) }
    body {
      x = f32[$0,$1] parameter(0)
      v = f32[$1] parameter(1)
      y = f32[$0] dot(x, v), lhs_contracting_dims={1}, rhs_contracting_dims={0}
      least = f32[] constant(-inf)
      top = f32[] reduce(y, least), dimensions={0}, to_apply=max
      ROOT both = (f32[$0], f32[]) tuple(y, top)
    })",
                                            rows, steps);
  const Compilation compilation = CompileOrFail(text);
  for (int seed = 0; seed < 8; ++seed) {
    const std::vector<Literal> results = ValueOf(RunOnTestDevice(
        compilation.executable, ValueOf(RandomArguments(*compilation.module, seed))));
    double greatest = -INFINITY;
    for (int i = 0; i < rows; ++i) greatest = std::max(greatest, results[0].GetFloat(i));
    CHECK(greatest == results[1].GetFloat(0));
  }
}

// The elements are 1 + 2^-8 + 2^-11 + 2^-40, and a row has 16.
std::string ProductUnder(std::string_view attribute, std::string_view type = "f64") {
  return absl::Substitute(R"(body {
    c = f64[] constant(1.0043945312509094947017729282379150390625)
    wide = f64[2,16] broadcast(c), dimensions={}
    a = $1[2,16] convert(wide)
    ROOT d = f64[2,2] dot(a, a), lhs_contracting_dims={1}, rhs_contracting_dims={1}, $0
  })",
                          attribute, type);
}

TEST_CASE("A dot rounds as its algorithm says") {
  const auto square = [](double x) { return 16 * x * x; };
  const double exact = 1 + 0x1p-8 + 0x1p-11 + 0x1p-40;
  const auto [algorithm, type, sum] = GENERATE_COPY(table<std::string, std::string, double>({
      {"dot_bf16_bf16_f32", "f32", square(1 + 0x1p-7)},
      {"dot_bf16_bf16_bf16", "f64", 16.25},
      {"dot_f16_f16_f32", "f32", square(1 + 0x1p-8)},
      {"dot_f16_f16_f16", "f32", 16.125},
      {"dot_tf32_tf32_f32", "f32", square(1 + 0x1p-8)},
      {"dot_bf16_bf16_f32_x6", "f64", square(1 + 0x1p-8 + 0x1p-11)},
      {"dot_f64_f64_f64", "f64", square(exact)},
      {"dot_any_f8_any_f8_f32", "f8e4m3fn", 16},
  }));
  const std::string text = ProductUnder("algorithm=" + algorithm, type);
  // An f32 sum of 16 terms is good to 2^-21, which still tells the roundings of the operands apart.
  const double error = algorithm == "dot_f64_f64_f64" ? 1e-14
                       : algorithm.ends_with("x6")    ? 1e-5
                                                      : 0;
  CAPTURE(algorithm);
  for (const auto& results :
       {Interpret(*ParseOrFail(text), {}), RunOnTestDevice(CompileOrFail(text).executable, {})}) {
    CHECK(std::abs(ValueOf(results)[0].GetFloat(0) - sum) <= error);
  }
}

TEST_CASE("A dot whose algorithm or precision cannot be honoured is refused") {
  const auto [attribute, type, cause] = GENERATE(table<std::string, std::string, std::string>({
      {"algorithm=dot_any_f8_any_f8_f32", "f32", "is not supported from f32 and f32 to f64"},
      {"algorithm=dot_f32_f32_f32", "s32", "is not supported from s32"},
      {"algorithm=dot_of_the_future", "f32", "dot_of_the_future is unknown"},
      {"operand_precision={packed_nibble,packed_nibble}", "s8", "packed_nibble"},
  }));
  const std::string text = ProductUnder(attribute, type);
  for (const absl::Status& status :
       {Interpret(*ParseOrFail(text), {}).status(), Compile(ParseOrFail(text), {}).status()}) {
    CHECK(status.code() == absl::StatusCode::kUnimplemented);
    CHECK_THAT(std::string(status.message()), ContainsSubstring(cause));
  }
}

}  // namespace
}  // namespace hlokit
