#include "xla_passes/fusion/fuse.h"

#include <algorithm>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "catch2/catch_test_macros.hpp"
#include "hlo/text/printer.h"
#include "tests/random/random_module.h"
#include "tests/support/inputs.h"
#include "tests/xla_passes/simplify/pass_check.h"
#include "xla_passes/simplify/cse.h"
#include "xla_passes/simplify/dce.h"
#include "xla_passes/simplify/fold_constants.h"
#include "xla_passes/simplify/inline_calls.h"
#include "xla_passes/simplify/simplify.h"

namespace hlokit {
namespace {

void RunFuse(Module& module) {
  std::vector<Remark> remarks;
  Fuse(module, remarks);
}

void RunAll(Module& module) {
  std::vector<Remark> remarks;
  InlineCalls(module, remarks);
  Simplify(module, remarks);
  FoldConstants(module);
  EliminateCommonSubexpressions(module);
  EliminateDeadCode(module);
  Fuse(module, remarks);
}

// The entry after fusing, without its tuples, and with each fusion as its ops in braces. In
// `lines`, `L` is a large matrix.
std::string Fused(std::string_view lines, std::string_view callees = "") {
  const auto module =
      Checked(EntryText(absl::StrReplaceAll(lines, {{"= L ", "= f32[300,300] "},
                                                    {"(L, L)", "(f32[300,300], f32[300,300])"}}),
                        callees),
              RunFuse);
  std::string text;
  for (const Instruction* instruction : module->entry()->instructions()) {
    const Op op = instruction->op();
    if (op == Op::kParameter || op == Op::kTuple || op == Op::kGetTupleElement) continue;
    absl::StrAppend(&text, text.empty() ? "" : " ",
                    op == Op::kFusion
                        ? absl::StrCat("{", OpsOf(*instruction->callee(Attr::kCalls)), "}")
                        : std::string(instruction->op_name()));
  }
  return text;
}

TEST_CASE("a softmax is one fusion") {
  CHECK(Fused(R"(x = L parameter(0)
    e = L exponential(x)
    zero = f32[] constant(0)
    sum = f32[300] reduce(e, zero), dimensions={1}, to_apply=add_f32
    sums = L broadcast(sum), dimensions={0}
    ROOT y = L divide(e, sums))") == "{exponential constant reduce broadcast divide}");
}

TEST_CASE("sums stay outside fusions only if a recomputed one must equal a saved value") {
  const auto comparing = [](std::string_view other, std::string_view direction) {
    return Fused(absl::StrFormat(R"(x = f32[8,8] parameter(0)
      first = f32[8,8] dot(x, x), lhs_contracting_dims={1}, rhs_contracting_dims={1}
      saved = f32[8,8] negate(first)
      both = (f32[8,8], f32[8,8]) tuple(x, saved)
      barrier = (f32[8,8], f32[8,8]) opt-barrier(both)
      x2 = f32[8,8] get-tuple-element(barrier), index=0
      second = f32[8,8] dot(x2, x2), lhs_contracting_dims={1}, rhs_contracting_dims={1}
      again = f32[8,8] negate(second)
      other = f32[8,8] %s
      ROOT same = pred[8,8] compare(again, other), direction=%s)",
                                 other, direction));
  };
  constexpr std::string_view kSaved = "get-tuple-element(barrier), index=1";
  CHECK(comparing(kSaved, "EQ").starts_with("dot "));
  CHECK(comparing(kSaved, "GT").starts_with("{dot negate}"));
  CHECK(comparing("abs(second)", "EQ").starts_with("{dot negate}"));
  CHECK(comparing("iota(), iota_dimension=0", "EQ").starts_with("{dot negate}"));
}

TEST_CASE("a large dot takes its epilogue and a cheap prologue") {
  CHECK(Fused(R"(x = L parameter(0)
    narrow = bf16[300,300] parameter(1)
    w = L convert(narrow)
    a = L dot(x, w), lhs_contracting_dims={1}, rhs_contracting_dims={0}
    b = L tanh(a)
    c = L dot(b, w), lhs_contracting_dims={1}, rhs_contracting_dims={0}
    ROOT d = L add(c, x))") == "{convert dot tanh} {convert dot add}");
}

TEST_CASE("a cheap op is repeated only if its input is stored anyway") {
  constexpr std::string_view kLines = R"(x = L parameter(0)
    a = L dot(x, x), lhs_contracting_dims={1}, rhs_contracting_dims={0}
    b = L abs(a)
    c = L dot(b, x), lhs_contracting_dims={1}, rhs_contracting_dims={0}
    ROOT d = L add(c, LATE))";
  CHECK(Fused(absl::StrReplaceAll(kLines, {{"LATE", "a"}})) == "dot {abs dot add}");
  CHECK(Fused(absl::StrReplaceAll(kLines, {{"LATE", "x"}})) == "{dot abs} {dot add}");
}

TEST_CASE("a large dot is not put where it is read twice") {
  CHECK(Fused(R"(x = L parameter(0)
    a = L dot(x, x), lhs_contracting_dims={1}, rhs_contracting_dims={0}
    t = L transpose(a), dimensions={1,0}
    ROOT b = L add(a, t))") == "dot {transpose add}");
}

TEST_CASE("readers of one large array share a pass over it") {
  CHECK(Fused(R"(x = L parameter(0)
    a = L sine(x)
    b = L cosine(x)
    ROOT t = (L, L) tuple(a, b))") == "{sine cosine tuple}");
}

TEST_CASE("unrelated ops fuse only if they are small") {
  constexpr std::string_view kLines = R"(x = L parameter(0)
    y = L parameter(1)
    a = L sine(x)
    b = L cosine(y)
    ROOT t = (L, L) tuple(a, b))";
  CHECK(Fused(kLines) == "sine cosine");
  CHECK(Fused(absl::StrReplaceAll(kLines, {{"L", "f32[8]"}})) == "{sine cosine tuple}");
}

TEST_CASE("no fusion spans a barrier, or closes a cycle around one") {
  constexpr std::string_view kLines = R"(x = L parameter(0)
    a = L sine(x)
    b = L opt-barrier(a)
    c = L cosine(b)
    ROOT d = L add(a, c))";
  CHECK(Fused(kLines) == "sine opt-barrier {cosine add}");
  CHECK(Fused(absl::StrReplaceAll(kLines, {{"L", "f32[8]"}})) == "sine opt-barrier {cosine add}");
}

TEST_CASE("an ordered instruction stays outside") {
  CHECK(Fused(R"(x = f32[8] parameter(0)
    a = f32[8] sine(x)
    b = f32[8] cosine(x), control-predecessors={a}
    ROOT c = f32[8] add(a, b))") == "sine cosine add");
}

TEST_CASE("an update in place is a result, and only its own window is read with it") {
  constexpr std::string_view kLines = R"(x = L parameter(0)
    i = s32[] parameter(1)
    j = s32[] parameter(2)
    row = f32[1,300] dynamic-slice(x, ROW, i), dynamic_slice_sizes={1,300}
    new = f32[1,300] sine(row)
    y = L dynamic-update-slice(x, new, i, i)
    ROOT z = L negate(y))";
  CHECK(Fused(absl::StrReplaceAll(kLines, {{"ROW", "i"}})) ==
        "{dynamic-slice sine dynamic-update-slice} negate");
  CHECK(Fused(absl::StrReplaceAll(kLines, {{"ROW", "j"}})) ==
        "dynamic-slice {sine dynamic-update-slice} negate");
}

TEST_CASE("a variadic reduce fuses with other results") {
  CHECK(Fused(R"(x = f32[8] parameter(0)
    i = s32[8] iota(), iota_dimension=0
    a = f32[] constant(0)
    b = s32[] constant(0)
    r = (f32[], s32[]) reduce(x, i, a, b), dimensions={0}, to_apply=both
    y = f32[8] sine(x)
    ROOT t = ((f32[], s32[]), f32[8]) tuple(r, y))",
              R"(both {
    a = f32[] parameter(0)  b = s32[] parameter(1)  c = f32[] parameter(2)  d = s32[] parameter(3)
    e = f32[] maximum(a, c)  f = s32[] add(b, d)  ROOT g = (f32[], s32[]) tuple(e, f)
  })") == "{iota constant constant reduce sine get-tuple-element get-tuple-element tuple}");
}

TEST_CASE("random programs keep every bit") {
  int fusions = 0;
  for (uint64_t seed = 0; seed < 400; ++seed) {
    INFO("seed " << seed);
    const auto module = random::RandomModule(
        seed, {seed % 8 == 0 ? random::Profile::kLargeArrays : random::Profile::kRewrites});
    CheckPass(*module, seed % 3 == 0 ? RunAll : RunFuse, seed);
    fusions += CountOf(*module, Op::kFusion);
  }
  CHECK(fusions > 400);
}

// Each step reads the one before twice.
std::string Diamonds(int size, std::string_view shape) {
  std::string lines = absl::StrCat("x0 = ", shape, " parameter(0)\n");
  for (int i = 1; i <= size; ++i) {
    absl::StrAppendFormat(&lines, R"(a%1$d = %3$s negate(x%2$d)
      b%1$d = %3$s reverse(x%2$d), dimensions={0}
      x%1$d = %3$s add(a%1$d, b%1$d)
      )",
                          i, i - 1, shape);
  }
  return EntryText(lines);
}

TEST_CASE("stacked diamonds take linear work, and make fusions of bounded size") {
  for (const std::string_view shape : {"f32[8]", "f32[100000]"}) {
    CHECK(GrowthOfAllocation([&](int size) { return Diamonds(size, shape); }, 1000, RunAll) < 12);
    const auto module = Verified(Diamonds(3000, shape), RunFuse);
    CHECK(CountOf(*module, Op::kFusion) < 40);
    CHECK(std::ranges::max(module->computations(), {}, &Computation::size)->size() < 1200);
  }
}

TEST_CASE("a graph 100,000 deep overflows no stack") {
  CHECK(Verified(Diamonds(50'000, "f32[8]"), RunAll)->entry()->size() < 2000);
}

TEST_CASE("real dumps go through all the passes, to the same text each time") {
  for (const std::string_view folder : {"dumps", "remat"}) {
    for (const std::string& path : HloFilesIn(CorpusPathOrSkip(folder))) {
      INFO(path);
      const std::unique_ptr<Module> module = ParseFileOrFail(path);
      const std::unique_ptr<Module> twin = module->Clone();
      RunAndVerify(*module, RunAll);
      RunAll(*twin);
      CHECK(CountOf(*module, Op::kFusion) > 0);
      CHECK((PrintModule(*module) == PrintModule(*twin)));
    }
  }
}

}  // namespace
}  // namespace hlokit
