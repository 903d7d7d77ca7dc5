#include "tools/gate/subject.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "support/status_macros.h"
#include "tools/gate/calibration.h"
#include "tools/gate/probes.h"
#include "tools/gate/valgrind.h"

namespace hlokit {
namespace {

constexpr size_t kQuotedBytes = 600;

double Median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

}  // namespace

absl::Status Subject::CountPlan() {
  if (!flags_.command.empty()) return absl::OkStatus();
  HLOKIT_ASSIGN_OR_RETURN(const ChildResult result,
                          Probe(1, [this] { return ProbePlan(path_, flags_.common); }));
  const std::vector<Figure>& reached = record_.figures;
  NoteIfFailed(result, reached.empty() ? "read" : absl::StrCat("after ", reached.back().stage));
  return absl::OkStatus();
}

absl::Status Subject::CountCode() {
  const auto probe = [this] { return ProbeCode(path_, flags_.common); };
  HLOKIT_ASSIGN_OR_RETURN(const ChildResult result,
                          flags_.command.empty() ? Probe(1, probe) : RunOtherCompiler());
  NoteIfFailed(result, flags_.command.empty() ? "after plan" : kTotal);
  AddRetired(result);
  return absl::OkStatus();
}

absl::Status Subject::CountUnderValgrind() {
  HLOKIT_ASSIGN_OR_RETURN(const ChildResult result, CompileUnderValgrind(path_, flags_));
  NoteIfFailed(result, kTotal);
  if (result.succeeded())
    Add({std::string(kTotal), std::string(kSimulated),
         static_cast<double>(result.instructions.value_or(0))});
  return absl::OkStatus();
}

absl::Status Subject::TimeOneRound() {
  if (flags_.command.empty()) {
    const auto probe = [this] { return ProbeTime(path_, flags_.common, flags_.repeats); };
    HLOKIT_ASSIGN_OR_RETURN(const ChildResult result, Probe(flags_.repeats + 1, probe));
    NoteIfFailed(result, kTotal);
    return absl::OkStatus();
  }
  Calibrator calibrator;
  for (int i = 0; i < flags_.repeats && !calibrator.has_seen_enough(); ++i) {
    HLOKIT_ASSIGN_OR_RETURN(const ChildResult result, RunOtherCompiler());
    NoteIfFailed(result, kTotal);
    if (failure_) break;
    AddRetired(result);
    Add({std::string(kTotal), std::string(kTime),
         absl::FDivDuration(result.cpu_time, calibrator.NextUnit(result.cpu_time))});
  }
  return absl::OkStatus();
}

absl::StatusOr<ChildResult> Subject::Probe(int compiles, absl::FunctionRef<absl::Status()> probe) {
  ChildLimits limits = flags_.limits;
  limits.wall_time *= compiles;
  const auto task = [probe] { return static_cast<int>(PrintError(probe())); };
  HLOKIT_ASSIGN_OR_RETURN(ChildResult result, RunInChild(task, limits));
  for (const std::string_view line : absl::StrSplit(result.out, '\n')) {
    if (const absl::StatusOr<Figure> figure = ParseFigure(line); figure.ok()) Add(*figure);
  }
  return result;
}

absl::StatusOr<ChildResult> Subject::RunOtherCompiler() const {
  HLOKIT_ASSIGN_OR_RETURN(ChildResult result, RunCommand(flags_.command, path_, flags_.limits));
  if (!result.never_started()) return result;
  return Invalid("--command cannot be run: ", absl::StripAsciiWhitespace(result.err));
}

void Subject::NoteIfFailed(const ChildResult& result, std::string_view stage) {
  if (result.succeeded()) return;
  const bool exited = result.ending == ChildResult::Ending::kExit;
  const bool is_ours = exited && flags_.command.empty();
  const std::string_view said = absl::StripAsciiWhitespace(result.err);
  std::string detail =
      absl::StrCat("it ", DescribeEnding(result, flags_.limits), said.empty() ? "" : ": ");
  if (is_ours) detail.clear();
  // Our own message starts with the cause, and a log ends with it.
  detail +=
      said.substr(is_ours ? 0 : said.size() - std::min(said.size(), kQuotedBytes), kQuotedBytes);
  failure_ = {.kind = Finding::Kind::kFailed,
              .file = record_.file,
              .stage = std::string(stage),
              .detail = std::move(detail),
              .code = is_ours  ? static_cast<ExitCode>(result.code)
                      : exited ? ExitCode::kBadInput
                               : ExitCode::kCheckFailed};
}

void Subject::AddRetired(const ChildResult& result) {
  if (!result.succeeded() || !result.instructions) return;
  Add({std::string(kTotal), std::string(kRetired), static_cast<double>(*result.instructions)});
}

void Subject::Add(const Figure& figure) {
  if (figure.is_count()) return record_.figures.push_back(figure);
  std::vector<double>& samples = samples_[{figure.stage, figure.name}];
  samples.push_back(figure.value);
  auto median = std::ranges::find_if(record_.figures, [&figure](const Figure& other) {
    return other.stage == figure.stage && other.name == figure.name;
  });
  if (median == record_.figures.end()) median = record_.figures.insert(median, figure);
  median->value = Median(samples);
}

}  // namespace hlokit
