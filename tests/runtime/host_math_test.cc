// Arithmetic: libdevice, directed rounding and narrow types.

#include <algorithm>
#include <cfenv>
#include <cmath>
#include <cstdint>
#include <limits>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/substitute.h"
#include "catch2/catch_template_test_macros.hpp"
#include "catch2/catch_test_macros.hpp"
#include "catch2/generators/catch_generators.hpp"
#include "hlo/ir/float_format.h"
#include "tests/runtime/test_kernel.h"

namespace hlokit {
namespace {

// Grids of this many threads get optimized code for this CPU; smaller ones get baseline code.
constexpr int kLargeGrid = 1 << 16;

template <typename T>
const char* const kLlvmType = sizeof(T) == 4 ? "float" : "double";

// Computes %r of type `out` from %x, %y and %z of type `in`, for each triple of inputs.
template <typename Result, typename Input>
std::vector<Result> Map(const std::string& in, const std::string& out, const std::string& code,
                        const std::vector<std::vector<Input>>& xyz, bool optimized = false,
                        const std::string& globals = "") {
  const int64_t count = std::ssize(xyz[0]);
  TestKernel kernel = {.globals = globals,
                       .body = absl::Substitute(R"(
      %inside = icmp ult i32 %i, $0
      br i1 %inside, label %work, label %done
    work:
)",
                                                count),
                       .arguments = {Out<Result>(count)},
                       .blocks = {optimized ? kLargeGrid / 32 : (count + 31) / 32, 1}};
  for (size_t n = 0; n < xyz.size(); ++n) {
    kernel.arguments.push_back(In(xyz[n]));
    absl::SubstituteAndAppend(&kernel.body, "AT(%p$0, $1, %a$0, %i)\n%$2 = load $1, ptr %p$0\n",
                              n + 1, in, "xyz"[n]);
  }
  absl::SubstituteAndAppend(
      &kernel.body, "$0\nAT(%p, $1, %a0, %i)\nstore $1 %r, ptr %p\nbr label %done\ndone:", code,
      out);
  return ValuesOf<Result>(kernel.RunBothWays()[0]);
}

// Special values, then random ones of moderate size and of any size.
template <typename T>
std::vector<T> Samples(int seed) {
  using Limits = std::numeric_limits<T>;
  const std::vector<T> special = {0,
                                  1,
                                  0.5,
                                  2.5,
                                  Limits::denorm_min(),
                                  Limits::min(),
                                  3.5,
                                  1e6,
                                  Limits::max(),
                                  Limits::infinity(),
                                  Limits::quiet_NaN()};
  std::vector<T> values;
  const size_t n = 2 * special.size();
  for (size_t i = 0; i < n * n; ++i) {
    const size_t pick = seed % 2 == 0 ? i % n : i / n;
    values.push_back(pick % 2 == 0 ? special[pick / 2] : -special[pick / 2]);
  }
  std::mt19937_64 random(seed);
  std::uniform_real_distribution<T> unit(-1, 1);
  for (int i = 0; i < 3000; ++i) {
    const int range = i % 3 == 0 ? Limits::max_exponent : 6;
    values.push_back(std::ldexp(unit(random), static_cast<int>(unit(random) * range)));
  }
  return values;
}

template <typename T>
bool Same(T a, T b) {
  return (std::isnan(a) && std::isnan(b)) || (a == b && std::signbit(a) == std::signbit(b));
}

template <typename T>
bool WithinUlps(T got, T want, int ulps) {
  for (int step = 0; step < ulps && std::isfinite(want); ++step) got = std::nextafter(got, want);
  return Same(got, want);
}

struct Function {
  std::string name;
  long double (*reference)(long double x, long double y);
  int ulps;
  int arity = 1;
};

#define UNARY(name, ulps)                                                \
  Function {                                                             \
    #name, [](long double x, long double) { return std::name(x); }, ulps \
  }
#define BINARY(name, ulps) \
  Function{#name, [](long double x, long double y) { return std::name(x, y); }, ulps, 2}

TEMPLATE_TEST_CASE("libdevice is within CUDA's error bounds of libm", "", float, double) {
  using T = TestType;
  const Function f = GENERATE(
      UNARY(exp, 2), UNARY(expm1, 1), UNARY(log, 1), UNARY(log1p, 1), UNARY(tanh, 2), UNARY(sin, 2),
      UNARY(cos, 2), UNARY(tan, 4), UNARY(sinh, 3), UNARY(cosh, 2), UNARY(asin, 2), UNARY(acos, 2),
      UNARY(asinh, 3), UNARY(acosh, 4), UNARY(atanh, 3), UNARY(erf, 2), UNARY(sqrt, 0),
      UNARY(cbrt, 1), UNARY(round, 0), UNARY(rint, 0), UNARY(floor, 0), UNARY(ceil, 0),
      UNARY(trunc, 0), UNARY(fabs, 0), UNARY(atan, 2), UNARY(exp2, 2), UNARY(log2, 1),
      BINARY(atan2, 3), BINARY(pow, 4), BINARY(fmod, 0), BINARY(hypot, 3),
      Function{"rsqrt", [](long double x, long double) { return 1 / std::sqrt(x); }, 2});
  const std::string type = kLlvmType<T>;
  const std::string callee =
      absl::Substitute(f.arity == 1 ? "$0 @__nv_$1$2($0 %x)" : "$0 @__nv_$1$2($0 %x, $0 %y)", type,
                       f.name, sizeof(T) == 4 ? "f" : "");
  const std::vector<T> x = Samples<T>(0);
  const std::vector<T> y = Samples<T>(1);
  const auto run = [&](bool optimized) {
    return Map<T, T>(type, type, "%r = call " + callee, {x, y}, optimized, "declare " + callee);
  };
  const std::vector<T> got = run(false);
  const std::vector<T> optimized = run(true);
  for (size_t i = 0; i < x.size(); ++i) {
    const T want = f.reference(x[i], y[i]);
    // Rounding the reference twice can cost the correctly rounded square root an ulp.
    const int ulps = f.name == "sqrt" ? 1 : f.ulps;
    if (WithinUlps(got[i], want, ulps) && Same(got[i], optimized[i])) continue;
    CAPTURE(f.name, x[i], y[i], got[i], optimized[i], want);
    FAIL();
  }
  SUCCEED();
}

TEST_CASE("directed rounding agrees with the CPU's rounding modes") {
  const auto check = [&]<typename T>(const std::string& name, int mode, T (*op)(T, T, T)) {
    const std::string type = kLlvmType<T>;
    const std::string call =
        absl::Substitute(name.starts_with("fma") ? "%r = call $0 @llvm.nvvm.$1($0 %x, $0 %y, $0 %z)"
                                                 : "%r = call $0 @llvm.nvvm.$1($0 %x, $0 %y)",
                         type, name);
    const std::vector<std::vector<T>> in = {Samples<T>(0), Samples<T>(1), Samples<T>(2)};
    const std::vector<T> got = Map<T, T>(type, type, call, in);
    // The volatile call keeps the operation between the changes of mode.
    T (*volatile opaque)(T, T, T) = op;
    int wrong = 0;
    for (size_t i = 0; i < got.size(); ++i) {
      std::fesetround(mode);
      const T want = opaque(in[0][i], in[1][i], in[2][i]);
      std::fesetround(FE_TONEAREST);
      wrong += Same(got[i], want) ? 0 : 1;
    }
    CAPTURE(name);
    CHECK(wrong == 0);
  };
  check("fma.rm.f", FE_DOWNWARD, +[](float x, float y, float z) { return std::fma(x, y, z); });
  check("fma.rz.f", FE_TOWARDZERO, +[](float x, float y, float z) { return std::fma(x, y, z); });
  check("add.rz.f", FE_TOWARDZERO, +[](float x, float y, float) { return x + y; });
  check("mul.rz.f", FE_TOWARDZERO, +[](float x, float y, float) { return x * y; });
  check("add.rz.d", FE_TOWARDZERO, +[](double x, double y, double) { return x + y; });
}

TEST_CASE("a multiply and an add are never fused") {
  const bool optimized = GENERATE(false, true);
  const std::string code =
      GENERATE("%m = fmul contract float %x, %x\n%r = fadd contract float %m, %y",
               "%r = call float @llvm.fmuladd.f32(float %x, float %x, float %y)");
  // (1 + 2^-12)^2 is 1 + 2^-11 + 2^-24, and rounding loses the last term.
  CHECK(Map<float, float>("float", "float", code, {{1 + 0x1p-12F}, {-1 - 0x1p-11F}}, optimized) ==
        std::vector<float>{0});
}

TEST_CASE("half and bfloat operations round once, subnormals included") {
  const bool optimized = GENERATE(false, true);
  const ElementType type = GENERATE(ElementType::kF16, ElementType::kBF16);
  const std::string name = type == ElementType::kF16 ? "half" : "bfloat";
  std::vector<uint16_t> x;
  std::vector<uint16_t> y;
  for (int bits = 0; bits < 1 << 16; bits += 7) {
    x.push_back(bits);
    y.push_back(bits % 3 == 0 ? bits + 5 : bits * 40503U);
  }
  const auto check = [&](const std::string& code, double (*op)(double, double)) {
    const auto got = Map<uint16_t, uint16_t>(
        name, name, absl::Substitute(code, name), {x, y}, optimized,
        absl::Substitute("define $0 @id($0 %v) noinline { ret $0 %v }", name));
    int wrong = 0;
    for (size_t i = 0; i < x.size(); ++i) {
      const uint64_t want = EncodeFloat(type, op(DecodeFloat(type, x[i]), DecodeFloat(type, y[i])));
      wrong += Same(DecodeFloat(type, got[i]), DecodeFloat(type, want)) ? 0 : 1;
    }
    CAPTURE(code, name, optimized);
    CHECK(wrong == 0);
  };
  check("%r = fadd $0 %x, %y", [](double a, double b) { return a + b; });
  check("%r = fdiv $0 %x, %y", [](double a, double b) { return a / b; });
  check("%n = fneg $0 %x\n%r = call $0 @id($0 %n)", [](double a, double) { return -a; });
  check("%c = fcmp olt $0 %x, %y\n%r = select i1 %c, $0 %x, $0 %y",
        [](double a, double b) { return a < b ? a : b; });
  check("%r = call $0 @llvm.maximum($0 %x, $0 %y)", [](double a, double b) {
    return a == b && a == 0 ? a + b : std::isnan(a) || a > b ? a : b;
  });
  check("%r = call $0 @llvm.floor($0 %x)", [](double a, double) { return std::floor(a); });
  // Just above a tie, by less than a float can tell.
  check(
      "%a = fpext $0 %x to double\n%b = fmul double %a, 0x3FF8000000001000\n"
      "%r = fptrunc double %b to $0",
      [](double a, double) { return a * 0x1.8000000001p0; });
  check("%n = call i8 @llvm.fptosi.sat($0 %x)\n%r = sitofp i8 %n to $0", [](double a, double) {
    return std::isnan(a) ? 0 : std::trunc(std::clamp(a, -128.0, 127.0)) + 0.0;
  });
}

TEST_CASE("moving a half or bfloat keeps its bits, even those of a signalling NaN") {
  const bool optimized = GENERATE(false, true);
  const std::string type = GENERATE("half", "bfloat");
  std::vector<uint16_t> all(1 << 15);
  for (size_t i = 0; i < all.size(); ++i) all[i] = 2 * i + 1;
  const std::string code = absl::Substitute(R"(
      %odd = trunc i32 %i to i1
      br i1 %odd, label %call, label %join
    call:
      %called = call $0 @id($0 %x)
      br label %join
    join:
      %merged = phi $0 [%x, %work], [%called, %call]
      %chosen = select i1 %odd, $0 %merged, $0 %y
      %one = insertelement <4 x $0> poison, $0 %chosen, i32 1
      %two = insertelement <4 x $0> %one, $0 %y, i32 2
      %vector = call <4 x $0> @ids(<4 x $0> %two)
      %r = extractelement <4 x $0> %vector, i32 1)",
                                            type);
  const std::string functions = absl::Substitute(R"(
      define $0 @id($0 %v) noinline { ret $0 %v }
      define <4 x $0> @ids(<4 x $0> %v) noinline { ret <4 x $0> %v })",
                                                 type);
  CHECK((Map<uint16_t, uint16_t>(type, type, code, {all, all}, optimized, functions) == all));
}

// One operation on %x and %y, which have type `in`, that yields an `out`.
struct Operation {
  std::string in;
  std::string out;
  std::string code;
};

std::vector<Operation> ScalarOperations() {
  const std::vector<std::string> floats = {"half", "bfloat", "float", "double"};
  std::vector<Operation> all;
  const auto add = [&](const std::string& in, const std::string& out, const std::string& code) {
    all.push_back({in, out, absl::Substitute(code, in, out)});
  };
  const auto add_intrinsics = [&](const std::string& type, const std::string& arguments,
                                  const std::vector<std::string>& names) {
    for (const std::string& name : names) add(type, type, "call $0 @llvm." + name + arguments);
  };
  for (const std::string& real : floats) {
    add_intrinsics(real, "($0 %x)",
                   {"fabs", "sqrt", "ceil", "trunc", "round", "roundeven", "rint", "nearbyint"});
    add_intrinsics(real, "($0 %x, $0 %y)", {"minimum", "minnum", "maxnum", "copysign"});
    add_intrinsics(real, "($0 %x, $0 %y, $0 %y)", {"fma"});
    add(real, real, "frem $0 %x, %y");
  }
  for (const std::string integer : {"i1", "i2", "i4", "i8", "i16", "i32", "i64", "i128"}) {
    add_intrinsics(integer, "($0 %x)", {"ctpop"});
    add_intrinsics(integer, "($0 %x, i1 false)", {"ctlz", "abs"});
    add_intrinsics(integer, "($0 %x, $0 %y)", {"smin", "umax"});
    for (const std::string op : {"mul", "shl", "lshr", "ashr"}) {
      add(integer, integer, op + " $0 %x, %y");
    }
    for (const std::string& real : floats) {
      for (const std::string op : {"sitofp", "uitofp"}) add(integer, real, op + " $0 %x to $1");
      for (const std::string op : {"fptosi", "fptoui"}) {
        add(real, integer, "call $1 @llvm." + op + ".sat($0 %x)");
      }
    }
  }
  return all;
}

std::string LoadOperands(const std::string& type) {
  const bool is_narrow = type == "i1" || type == "i2" || type == "i4";
  const std::string load = is_narrow ? "%b$1 = load i8, ptr %p$1\n%$1 = trunc i8 %b$1 to $0\n"
                                     : "%$1 = load $0, ptr %p$1\n";
  return absl::Substitute(load, type, "x") + absl::Substitute(load, type, "y");
}

// Makes the i128 %wide of %r. All NaNs become one value.
std::string WidenResult(const std::string& type) {
  if (type == "i128") return "%wide = add i128 %r, 0";
  if (type.starts_with('i')) return "%wide = zext " + type + " %r to i128";
  const int bits = type == "double" ? 64 : type == "float" ? 32 : 16;
  return absl::Substitute(R"(
      %nan = fcmp uno $0 %r, %r
      %number = select i1 %nan, $0 42.0, $0 %r
      %bits = bitcast $0 %number to i$1
      %wide = zext i$1 %bits to i128)",
                          type, bits);
}

TEST_CASE("baseline and optimized code link and agree for every operation and type") {
  const std::vector<Operation> operations = ScalarOperations();
  constexpr int kSamples = 64;
  // Each operation reads 32 random bytes a thread, and writes 16.
  std::mt19937_64 random(1);
  std::vector<uint64_t> input(4 * kSamples);
  for (uint64_t& word : input) word = random() >> (random() % 4 == 0 ? 60 : 0);
  TestKernel kernel = {.body = R"(
      %inside = icmp ult i32 %block, 1
      br i1 %inside, label %work, label %done
    work:
      AT(%px, i256, %a0, %i)
      AT(%py, i128, %px, 1))",
                       .arguments = {In(input)},
                       .threads = kSamples};
  for (int n = 1; const auto& [in, out, code] : operations) {
    absl::SubstituteAndAppend(&kernel.globals, R"(
      define void @f$0(ptr %px, ptr %py, ptr %out) noinline {
        $1
        %r = $2
        $3
        store i128 %wide, ptr %out
        ret void
      })",
                              n, LoadOperands(in), code, WidenResult(out));
    absl::SubstituteAndAppend(
        &kernel.body, "\nAT(%p$0, i128, %a$0, %i)\ncall void @f$0(ptr %px, ptr %py, ptr %p$0)",
        n++);
    kernel.arguments.push_back(Out<uint64_t>(2 * kSamples));
  }
  kernel.body += "\nbr label %done\ndone:";
  const auto baseline = kernel.Run({});
  REQUIRE(baseline.status() == absl::OkStatus());
  kernel.blocks[0] = kLargeGrid;
  const auto optimized = kernel.Run({});
  REQUIRE(optimized.status() == absl::OkStatus());
  for (size_t n = 0; n < operations.size(); ++n) {
    CAPTURE(operations[n].code);
    CHECK(((*baseline)[n + 1] == (*optimized)[n + 1]));
  }
}

TEST_CASE("integers may be 2, 4 or 128 bits wide") {
  const bool optimized = GENERATE(false, true);
  const auto run = [&](const std::string& code, int64_t x, int64_t y) {
    return Map<int64_t, int64_t>("i64", "i64", code, {{x}, {y}}, optimized)[0];
  };
  CHECK(run("%a = trunc i64 %x to i4\n%b = trunc i64 %y to i4\n%c = sdiv i4 %a, %b\n"
            "%d = trunc i4 %c to i2\n%r = sext i2 %d to i64",
            9, 3) == -2);
  CHECK(run("%a = zext i64 %x to i128\n%b = zext i64 %y to i128\n%c = shl i128 %a, 64\n"
            "%d = udiv i128 %c, %b\n%r = trunc i128 %d to i64",
            1, 3) == 0x5555555555555555);
}

TEST_CASE("fp8 conversions saturate and put the first operand in the upper byte") {
  constexpr float kInf = std::numeric_limits<float>::infinity();
  const std::vector<std::vector<float>> in = {{1, kInf, std::nanf(""), 0x1p-9F, 464.1F},
                                              {-2, -1e9, -0.0F, 0x1p-10F, 1.1875F}};
  const auto pack = [&](const std::string& format) {
    return Map<uint16_t, float>(
        "float", "i16",
        absl::Substitute("%r = call i16 @llvm.nvvm.ff.to.$0x2.rn(float %x, float %y)", format), in);
  };
  CHECK(pack("e4m3") == std::vector<uint16_t>{0x38c0, 0x7efe, 0x7f80, 0x0100, 0x7e3a});
  CHECK(pack("e5m2") == std::vector<uint16_t>{0x3cc0, 0x7bfb, 0x7f80, 0x1814, 0x5f3d});
  const auto unpack = [&](const std::string& format) {
    return Map<uint32_t, uint16_t>(
        "i16", "<2 x half>",
        absl::Substitute("%r = call <2 x half> @llvm.nvvm.$0x2.to.f16x2.rn(i16 %x)", format),
        {{0x38c0, 0x7cff}});
  };
  CHECK(unpack("e4m3") == std::vector<uint32_t>{0x3c00c000, 0x5e007fff});
  CHECK(unpack("e5m2") == std::vector<uint32_t>{0x3800c000, 0x7c007fff});
}

}  // namespace
}  // namespace hlokit
