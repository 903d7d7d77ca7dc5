#include "tools/run/module_run.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "driver/estimate.h"
#include "hlo/data/format.h"
#include "hlo/data/npy.h"
#include "hlo/data/random_arguments.h"
#include "support/byte_size.h"
#include "support/host_memory.h"
#include "support/status_macros.h"
#include "tools/common/console.h"
#include "tools/common/input.h"
#include "tools/run/isolate.h"

namespace hlokit {
namespace {

// Isolating compiles each kernel again, so a larger program has to ask for it.
constexpr size_t kMostPlansIsolatedUnasked = 200;

// Gives an error of the runtime's the place that errors of the compiler's already have.
absl::Status Located(std::string_view file, const absl::Status& status) {
  if (status.ok() || absl::StrContains(status.message(), ":1:1: ") ||
      status.message().starts_with(file)) {
    return status;
  }
  return {status.code(), absl::StrCat(file, ":1:1: ", status.message())};
}

absl::Status WithAdvice(const absl::Status& status, std::string_view advice) {
  if (status.ok()) return status;
  return {status.code(), absl::StrCat(absl::StripSuffix(status.message(), "\n"), "\n", advice)};
}

int64_t LiteralBytes(const Shape& shape) {
  int64_t bytes = 0;
  for (const Shape* leaf : shape.leaves()) {
    if (leaf->is_array()) bytes = AddBytes(bytes, leaf->element_count() * ByteWidth(leaf->type()));
  }
  return bytes;
}

int64_t LargestValueBytes(const Module& module) {
  int64_t bytes = 0;
  for (const Computation* computation : module.computations()) {
    for (const Instruction* instruction : computation->instructions()) {
      if (instruction->shape().is_array()) {
        bytes = std::max(bytes, LiteralBytes(instruction->shape()));
      }
    }
  }
  return bytes;
}

std::vector<Literal> ZeroArguments(const Module& module) {
  std::vector<Literal> arguments;
  for (const Instruction* parameter : module.entry()->parameters()) {
    for (const Shape* leaf : parameter->shape().leaves()) arguments.emplace_back(*leaf);
  }
  return arguments;
}

void PrintLiterals(std::string_view name, std::span<const Literal> literals) {
  for (size_t i = 0; i < literals.size(); ++i) {
    PrintResult(absl::StrCat("  ", name, i, ": ", FormatLiteral(literals[i]), "\n"));
  }
}

}  // namespace

absl::Status ModuleRun::Run(int number) {
  HLOKIT_RETURN_IF_ERROR(Read());
  const bool runs = !flags_.compile_only && devices_.test.ok();
  const absl::Status status = [&]() -> absl::Status {
    if (flags_.estimate_for != nullptr) HLOKIT_RETURN_IF_ERROR(Estimate());
    if (!runs || devices_.kind != DeviceKind::kInterpreter) {
      HLOKIT_RETURN_IF_ERROR(CompileForTest(number, runs));
    }
    if (flags_.compile_only) return absl::OkStatus();
    HLOKIT_RETURN_IF_ERROR(devices_.test.status());
    HLOKIT_RETURN_IF_ERROR(CheckMemory());
    HLOKIT_RETURN_IF_ERROR(Load());
    return RunIterations();
  }();
  PrintResult(FormatTimes(report_.times));
  return Located(input_name_, status);
}

absl::Status ModuleRun::Read() {
  HLOKIT_ASSIGN_OR_RETURN(input_, LoadInput(report_.file, flags_.common.format));
  for (const std::string& warning : input_.warnings) PrintWarning(warning);
  input_name_ = input_.module->file();
  report_.module = input_.module->name();
  if (!flags_.compile_only) report_.platform = DeviceName(devices_.kind);
  PrintResult(absl::StrCat(report_.file, ": module ", report_.module,
                           flags_.compile_only ? "" : " on ", report_.platform, "\n"));
  Lap("read");
  return absl::OkStatus();
}

absl::Status ModuleRun::CompileForTest(int number, bool runs) {
  options_ = OptionsFor(flags_.common, *input_.module, number,
                        devices_.test.ok() ? devices_.test->arch() : GpuArch());
  AskForCode(runs ? devices_.kind : DeviceKind::kCuda, options_);
  options_.runnable = runs;
  // Only a run needs the module as it was written.
  HLOKIT_ASSIGN_OR_RETURN(
      compilation_, Compile(runs ? input_.module->Clone() : std::move(input_.module), options_));
  report_.Add(*compilation_, options_.kernels.arch);
  PrintResult(FormatSummary(*report_.compiled));
  stopwatch_.Lap();
  return absl::OkStatus();
}

// It compiles on its own, since it needs PTX for the named GPU and cannot go past a library call.
absl::Status ModuleRun::Estimate() {
  CompileOptions options = flags_.common.compile;
  options.kernels.arch = flags_.common.arch.value_or(GpuArch{flags_.estimate_for->sm});
  AskForCode(DeviceKind::kHost, options);
  HLOKIT_ASSIGN_OR_RETURN(const Compilation compilation, Compile(input_.module->Clone(), options));
  HLOKIT_RETURN_IF_ERROR(CheckAvailable(
      AddBytes(compilation.buffers.parameter_bytes, compilation.buffers.parameter_bytes),
      "estimating its time"));
  HLOKIT_ASSIGN_OR_RETURN(const std::vector<Literal> arguments, ArgumentsFor(0));
  HLOKIT_ASSIGN_OR_RETURN(report_.estimate,
                          EstimateTime(compilation, arguments, *flags_.estimate_for));
  PrintResult(FormatEstimate(*report_.estimate));
  Lap("estimate");
  return absl::OkStatus();
}

absl::Status ModuleRun::CheckMemory() const {
  const Computation& entry = *input_.module->entry();
  int64_t held = LiteralBytes(entry.root()->shape());
  for (const Instruction* parameter : entry.parameters()) {
    held = AddBytes(held, LiteralBytes(parameter->shape()));
  }
  const int64_t device_bytes = compilation_ ? compilation_->buffers.total_bytes() : 0;
  HLOKIT_RETURN_IF_ERROR(WithAdvice(
      CheckAvailable(AddBytes(held, devices_.kind == DeviceKind::kHost ? device_bytes : 0),
                     "running it"),
      "--compile_only needs no such memory."));
  if (!devices_.reference && compilation_) return absl::OkStatus();

  // The interpreter stores what a fusion never does: at least an operand and a result.
  const int64_t largest = LargestValueBytes(*input_.module);
  const int64_t working = std::max(device_bytes, AddBytes(largest, largest));
  return WithAdvice(CheckAvailable(AddBytes(held, working), "interpreting it"),
                    "--reference_platform= runs compiled code without comparing it.");
}

absl::Status ModuleRun::Load() {
  HLOKIT_ASSIGN_OR_RETURN(test_, compilation_
                                     ? devices_.test->Load(std::move(compilation_->executable))
                                     : devices_.test->Load(*input_.module));
  if (devices_.kind == DeviceKind::kCuda && flags_.iterations > 1) {
    HLOKIT_ASSIGN_OR_RETURN(workspace_, test_->NewWorkspace());
  }
  Lap("load");
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Literal>> ModuleRun::ArgumentsFor(int iteration) const {
  if (!flags_.input_dir.empty()) return ReadArguments(flags_.input_dir, *input_.module);
  if (!input_.arguments.empty() && !flags_.force_fake_data) return input_.arguments;
  if (!flags_.random_inputs) return ZeroArguments(*input_.module);
  return RandomArguments(*input_.module, static_cast<uint64_t>(flags_.seed) + iteration);
}

absl::StatusOr<std::vector<Literal>> ModuleRun::RunReference(std::span<const Literal> arguments) {
  if (reference_ == nullptr) {
    CompileOptions options = flags_.common.compile;
    options.kernels.arch = flags_.common.arch.value_or(devices_.reference->arch());
    options.pipeline.optimize = flags_.optimize_reference;
    HLOKIT_ASSIGN_OR_RETURN(reference_, devices_.reference->Load(*input_.module, options));
  }
  return reference_->Run(arguments);
}

absl::StatusOr<std::vector<Literal>> ModuleRun::RunTimed(std::span<const Literal> arguments,
                                                         bool is_new) {
  // A run overwrites the arguments that are donated.
  if (is_new || !input_.module->input_output_aliases().empty())
    HLOKIT_RETURN_IF_ERROR(workspace_->SetArguments(arguments));
  HLOKIT_ASSIGN_OR_RETURN(report_.device_times.emplace_back(), workspace_->Run());
  return workspace_->GetResults();
}

absl::StatusOr<std::vector<Literal>> ModuleRun::RunTest(std::span<const Literal> arguments,
                                                        bool is_new) {
  // Earlier files, and kernels that were run alone, have left their counts.
  if (devices_.traffic != nullptr) devices_.traffic->Take();
  absl::StatusOr<std::vector<Literal>> results =
      workspace_ != nullptr ? RunTimed(arguments, is_new) : test_->Run(arguments);
  Lap("run");
  if (flags_.input_dir.empty() && absl::StrContains(results.status().message(), "(max_loop_")) {
    return WithAdvice(results.status(),
                      "Made-up inputs may never end it; --input_dir gives real ones.");
  }
  if (results.ok() && devices_.traffic != nullptr && !report_.traffic) {
    report_.traffic = devices_.traffic->Take();
    PrintResult(FormatTraffic(*report_.traffic));
  }
  return results;
}

absl::Status ModuleRun::RunIterations() {
  if (!flags_.expected_dir.empty()) {
    HLOKIT_ASSIGN_OR_RETURN(auto expected, ReadResults(flags_.expected_dir, *input_.module));
    answers_.push_back({flags_.expected_dir, std::move(expected)});
  }
  if (devices_.reference) answers_.push_back({DeviceName(devices_.reference->kind()), {}});

  std::vector<Literal> arguments;
  for (int iteration = 0; iteration < flags_.iterations; ++iteration) {
    const bool is_new = iteration == 0 || flags_.different_random_seeds;
    if (is_new) {
      HLOKIT_ASSIGN_OR_RETURN(arguments, ArgumentsFor(iteration));
    }
    Lap("inputs");
    HLOKIT_ASSIGN_OR_RETURN(const std::vector<Literal> results, RunTest(arguments, is_new));
    if (is_new) HLOKIT_RETURN_IF_ERROR(Publish(arguments, results));
    if (is_new && devices_.reference) {
      absl::StatusOr<std::vector<Literal>> expected = RunReference(arguments);
      HLOKIT_RETURN_IF_ERROR(WithAdvice(
          expected.status(), "That was the reference; --reference_platform= runs without it."));
      answers_.back().results = *std::move(expected);
      sensitivity_.reset();
      Lap("reference");
    }
    absl::Status verdict;
    for (Answer& answer : answers_) verdict.Update(Compare(answer, arguments, results));
    if (!answers_.empty()) Lap("compare");
    if (is_new || !verdict.ok()) HLOKIT_RETURN_IF_ERROR(Isolate(arguments, verdict));
  }
  if (workspace_ != nullptr) PrintResult(FormatDeviceTimes(report_.device_times));
  for (const auto& answer : answers_) {
    PrintResult(absl::StrCat("  results match ", answer.source, answer.reservation, "\n"));
  }
  if (answers_.empty()) PrintResult("  results were not compared\n");
  return absl::OkStatus();
}

absl::Status ModuleRun::Publish(std::span<const Literal> arguments,
                                std::span<const Literal> results) {
  if (flags_.print_literals) {
    PrintLiterals("arg", arguments);
    PrintLiterals("result", results);
  }
  if (!flags_.output_dir.empty()) HLOKIT_RETURN_IF_ERROR(WriteResults(flags_.output_dir, results));
  stopwatch_.Lap();
  return absl::OkStatus();
}

absl::Status ModuleRun::Compare(Answer& answer, std::span<const Literal> arguments,
                                std::span<const Literal> results) {
  const std::optional<std::string> mismatch =
      DescribeMismatch(answer.results, results, flags_.tolerance());
  if (!mismatch) return absl::OkStatus();
  absl::Status differ = absl::FailedPreconditionError(absl::StrCat(
      "results on ", report_.platform, " differ from ", answer.source, ":\n", *mismatch));
  if (flags_.has_bounds() || !devices_.reference ||
      devices_.reference->kind() != DeviceKind::kInterpreter)
    return differ;
  if (!sensitivity_)
    sensitivity_.emplace(*input_.module, arguments, answers_.back().results,
                         devices_.reference_options);
  const MismatchCause cause = sensitivity_->CauseOf(answer.results, results, flags_.tolerance());
  if (cause == MismatchCause::kFault)
    return WithAdvice(
        differ,
        "This is no matter of rounding: the interpreter moves less when it rounds otherwise.");
  answer.reservation =
      absl::StrCat(cause == MismatchCause::kRounding
                       ? ", up to rounding"
                       : ", as far as it can tell: the module is ill-conditioned on these inputs",
                   ".\n    The interpreter moves about as far when its sums and functions round "
                   "otherwise:\n    ",
                   absl::StrReplaceAll(*mismatch, {{"\n", "\n    "}}));
  return absl::OkStatus();
}

absl::Status ModuleRun::Isolate(std::span<const Literal> arguments, const absl::Status& verdict) {
  if (!compilation_) return verdict;
  if (!flags_.isolate_instructions) {
    if (verdict.ok() || !devices_.reference) return verdict;
    if (compilation_->program.plans.size() > kMostPlansIsolatedUnasked) {
      return WithAdvice(verdict, "--isolate_instructions names the first kernel that differs.");
    }
  }
  CompileOptions options = options_;
  options.pipeline = {.optimize = false};
  options.dumper = {};
  const absl::StatusOr<std::optional<std::string>> finding = FindFirstWrongInstruction(
      *compilation_->module, arguments,
      [&](const Module& alone) { return devices_.test->Load(alone, options); }, flags_.tolerance(),
      !flags_.has_bounds());
  Lap("isolate");
  if (!finding.ok()) {
    return verdict.ok() ? finding.status() : WithAdvice(verdict, finding.status().message());
  }
  if (finding->has_value()) {
    return verdict.ok() ? absl::FailedPreconditionError(**finding) : WithAdvice(verdict, **finding);
  }
  if (verdict.ok()) PrintResult("  each kernel alone matches Interpreter\n");
  return WithAdvice(verdict,
                    "Each kernel alone matches the interpreter. --xla_disable_all_hlo_passes rules "
                    "out the HLO passes.");
}

void ModuleRun::Lap(std::string_view stage) {
  const absl::Duration lap = stopwatch_.Lap();
  if (Trace* trace = flags_.common.compile.trace) {
    const absl::Duration now = trace->Now();
    const absl::Duration start = std::max(now - lap, std::exchange(traced_until_, now));
    trace->Add({.category = "stage", .name = std::string(stage), .start = start, .end = now});
  }
  auto time = std::ranges::find(report_.times, stage, &StageTime::stage);
  if (time == report_.times.end()) time = report_.times.insert(time, {std::string(stage)});
  time->time += lap;
}

}  // namespace hlokit
