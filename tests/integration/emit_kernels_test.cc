#include "integration/kernels/emit_kernels.h"

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <regex>
#include <string>
#include <vector>

#include "absl/strings/str_replace.h"
#include "hlo/data/compare.h"
#include "hlo/data/random_arguments.h"
#include "hlo/eval/interpreter.h"
#include "hlo/text/printer.h"
#include "runtime/host/host_platform.h"
#include "tests/support/inputs.h"
#include "tests/support/random_fusion.h"
#include "tests/support/value_of.h"
#include "xla_passes/bare_fusion.h"

namespace hlokit {
namespace {

using Catch::Matchers::ContainsSubstring;
using Leaves = std::vector<Literal>;

std::vector<std::smatch> Matches(const std::string& text, const std::string& pattern) {
  const std::regex regex(pattern);
  return {std::sregex_iterator(text.begin(), text.end(), regex), std::sregex_iterator()};
}

// Does on Host what XLA would do with the custom call, going only by what the call says. The
// bitcode lacks the unused parameters that the PTX has, so those are counted there and left out.
Leaves Launch(const Instruction& instruction, const KernelCall& call, const Leaves& operands) {
  const std::string config(instruction.text(Attr::kBackendConfig).substr(0, 200));
  const auto setting = [&config](const std::string& name) {
    return std::stoi(Matches(config, name + " = (\\d+)").at(0)[1]);
  };
  Executable executable = {.units = {call.code},
                           .kernels = {{.name = call.kernel.name,
                                        .blocks = {setting("grid_x"), 1},
                                        .threads_per_block = setting("block_x")}}};
  const auto allocate = [&executable](const Shape& shape) {
    executable.allocations.push_back({shape.byte_size()});
    return Binding{shape,
                   {static_cast<int>(executable.allocations.size()) - 1, 0, shape.byte_size()}};
  };
  LaunchStep launch;
  for (const Instruction* operand : instruction.operands()) {
    launch.arguments.push_back(
        {executable.parameters.emplace_back(allocate(operand->shape())).slice});
  }
  for (const Shape* leaf : instruction.shape().leaves()) {
    launch.arguments.push_back({executable.results.emplace_back(allocate(*leaf)).slice,
                                leaf->storage_bits() < 8 ? Access::kUpdate : Access::kWrite});
  }
  const std::string aliases(instruction.text(Attr::kOutputToOperandAliasing));
  for (const std::smatch& alias : Matches(aliases, R"(\{(\d*)\}: \((\d+),)")) {
    const int result = alias[1].length() > 0 ? std::stoi(alias[1]) : 0;
    executable.steps.push_back({CopyStep{executable.parameters[std::stoi(alias[2])].slice,
                                         executable.results[result].slice}});
    launch.arguments[operands.size() + result].access = Access::kUpdate;
  }

  const size_t opening = call.code.ptx.find(".entry");
  const std::string signature =
      call.code.ptx.substr(opening, call.code.ptx.find(')', opening) - opening);
  const std::vector<std::smatch> parameters = Matches(signature, R"(_(unused|param)_\d+)");
  REQUIRE(parameters.size() == launch.arguments.size());
  for (size_t i = parameters.size(); i-- > 0;) {
    if (parameters[i][1] == "unused") launch.arguments.erase(launch.arguments.begin() + i);
  }
  executable.steps.push_back({launch});
  const auto host = MakeHostPlatform({.threads = 1, .check_memory = true});
  return ValueOf(ValueOf(host->Load(executable))->Run(operands));
}

// Needs: an entry whose parameters are arrays.
Leaves RunAsXla(const Module& module, const std::vector<KernelCall>& calls,
                const Leaves& arguments) {
  std::vector<Leaves> values;
  for (const Instruction* instruction : module.entry()->instructions()) {
    Leaves operands;
    for (const Instruction* operand : instruction->operands()) {
      std::ranges::copy(values[operand->index()], std::back_inserter(operands));
    }
    const auto call = std::ranges::find(calls, instruction->name(), &KernelCall::instruction);
    values.push_back(instruction->op() == Op::kParameter
                         ? Leaves{arguments[instruction->parameter_number()]}
                     : call != calls.end() ? Launch(*instruction, *call, operands)
                                           : ValueOf(Evaluate(*instruction, operands)));
  }
  return values[module.entry()->root()->index()];
}

struct Outcome {
  std::vector<KernelCall> calls;
  std::string text;
  std::string remarks;
};

Outcome Emit(std::string_view text, bool run = true,
             const Tolerance& tolerance = Tolerance::Exact()) {
  INFO(text);
  const std::unique_ptr<Module> module = ParseOrFail(text);
  WrapBareFusionBody(*module);
  const std::unique_ptr<Module> original = module->Clone();
  std::vector<Remark> remarks;
  Outcome outcome = {ValueOf(EmitKernels(*module, {.kernels = {.bitcode = true}}, remarks)),
                     PrintModule(*module)};
  for (const Remark& remark : remarks) outcome.remarks += remark.ToString();
  if (!run) return outcome;
  const Leaves arguments = ValueOf(RandomArguments(*original, 1));
  CHECK(DescribeMismatch(ValueOf(Interpret(*original, arguments)),
                         RunAsXla(*module, outcome.calls, arguments), tolerance)
            .value_or("none") == "none");
  return outcome;
}

constexpr std::string_view kUpdate = R"(HloModule m HEADER
body {
  big = f32[64] parameter(0)
  small = f32[64] parameter(1)
  at = s32[] parameter(2)
  part = f32[8] slice(small), slice={[3:11]}
  ROOT updated = f32[64] dynamic-update-slice(big, part, at)
}
ENTRY main {
  x = f32[64] parameter(0)
  y = f32[64] parameter(1)
  i = s32[] parameter(2)
  ROOT update = f32[64] fusion(x, SOURCE, i), kind=KIND, calls=body
})";

std::string Update(std::string_view header, std::string_view source, std::string_view kind) {
  return absl::StrReplaceAll(kUpdate, {{"HEADER", header}, {"SOURCE", source}, {"KIND", kind}});
}

TEST_CASE("an update in place is an aliased operand") {
  const Outcome outcome = Emit(Update("", "y", "kLoop"));
  CHECK(outcome.calls.size() == 1);
  CHECK_THAT(outcome.text, ContainsSubstring("output_to_operand_aliasing={{}: (0, {})}") &&
                               !ContainsSubstring("fusion("));
}

TEST_CASE("a fusion that XLA could not launch safely stays, and says why") {
  const auto reason = [](const std::string& text) {
    const Outcome outcome = Emit(text, /*run=*/false);
    CHECK(outcome.calls.empty());
    return outcome.remarks;
  };
  CHECK_THAT(reason(Update("", "x", "kLoop")), ContainsSubstring("reads the array"));
  CHECK_THAT(reason(Update("", "y", "kCustom")), ContainsSubstring("library"));
  CHECK_THAT(reason(Update(", is_scheduled=true", "y", "kLoop")), ContainsSubstring("updates"));
  CHECK_THAT(
      reason(Update(", is_scheduled=true, input_output_alias={ {}: (0, {}) }", "y", "kLoop")),
      ContainsSubstring("donation"));
  CHECK_THAT(reason("b { x = s4[8] parameter(0) ROOT y = s4[8] negate(x) }"),
             ContainsSubstring("dense"));
}

TEST_CASE("in a scheduled loop, a fusion stays only if it may replace the state that it reads") {
  const Outcome outcome = Emit(R"(HloModule m, is_scheduled=true
    flip { a = f32[8] parameter(0) ROOT b = f32[8] reverse(a), dimensions={0} }
    square { c = f32[8] parameter(0) ROOT d = f32[8] multiply(c, c) }
    negate { e = f32[8] parameter(0) ROOT f = f32[8] negate(e) }
    body {
      state = (f32[8], f32[8]) parameter(0)
      x = f32[8] get-tuple-element(state), index=0
      y = f32[8] get-tuple-element(state), index=1
      first = f32[8] fusion(x), kind=kLoop, calls=flip
      second = f32[8] fusion(first), kind=kLoop, calls=square
      in_place = f32[8] fusion(y), kind=kLoop, calls=negate
      ROOT next = (f32[8], f32[8]) tuple(second, in_place)
    }
    never { unused = (f32[8], f32[8]) parameter(0) ROOT no = pred[] constant(false) }
    ENTRY main {
      start = (f32[8], f32[8]) parameter(0)
      ROOT loop = (f32[8], f32[8]) while(start), condition=never, body=body
    })",
                               /*run=*/false);
  CHECK(outcome.calls.size() == 2);
  CHECK_THAT(outcome.remarks, ContainsSubstring("kept in_place"));
}

TEST_CASE("only the named fusions are taken, and they must exist") {
  const std::unique_ptr<Module> module = ParseOrFail(Update("", "y", "kLoop"));
  std::vector<Remark> remarks;
  using Names = std::vector<std::string>;
  CHECK(ValueOf(EmitKernels(*module, {.only = Names{}}, remarks)).empty());
  CHECK(absl::IsInvalidArgument(EmitKernels(*module, {.only = Names{"x"}}, remarks).status()));
  CHECK(ValueOf(EmitKernels(*module, {.only = Names{"update"}}, remarks)).size() == 1);
}

TEST_CASE("nested results keep their places") {
  const Outcome outcome = Emit(R"(b {
    x = f32[8] parameter(0)
    y = f32[8] negate(x)
    z = f32[8] abs(x)
    w = f32[8] add(y, x)
    inner = (f32[8], f32[8]) tuple(z, w)
    ROOT outer = ((f32[8], f32[8]), f32[8]) tuple(inner, y)
  })");
  CHECK(outcome.calls.size() == 1);
}

TEST_CASE("a fusion that is cut becomes a chain of calls") {
  const std::string text = ReadFileOrFail("benchmarks/families/butterfly_12.hlo");
  CHECK(Emit(text, /*run=*/true, Tolerance()).calls.size() > 1);
}

TEST_CASE("random fusions keep their results under XLA's kernel ABI") {
  int replaced = 0;
  int with_unused_parameters = 0;
  for (int seed = 0; seed < 60; ++seed) {
    const Outcome outcome = Emit(RandomFusion(seed, 10));
    replaced += !outcome.calls.empty();
    with_unused_parameters += outcome.text.find("_unused_") != std::string::npos;
  }
  CHECK(replaced > 40);
  CHECK(with_unused_parameters > 2);
}

}  // namespace
}  // namespace hlokit
