#include <algorithm>
#include <limits>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "driver/doctor/reports.h"
#include "support/escape.h"

namespace hlokit {
namespace {

// Names with values that are JSON already.
using Fields = std::vector<std::pair<std::string_view, std::string>>;

std::string Number(double value) {
  return absl::StrCat(std::min(value, std::numeric_limits<double>::max() / 2));
}

std::string Integer(int64_t value) { return absl::StrCat(value); }

std::string Object(const Fields& fields) {
  const auto append = [](std::string* out, const auto& field) {
    absl::StrAppend(out, JsonString(field.first), ": ", field.second);
  };
  return absl::StrCat("{", absl::StrJoin(fields, ", ", append), "}");
}

template <typename Items, typename ToJson>
std::string Array(const Items& items, ToJson to_json, std::string_view separator = ", ") {
  const auto append = [&](std::string* out, const auto& item) { *out += to_json(item); };
  return absl::StrCat("[", absl::StrJoin(items, separator, append), "]");
}

std::string Strings(const std::vector<std::string>& texts) { return Array(texts, JsonString); }

std::string CulpritToJson(const Explanation::Culprit& culprit) {
  return Object({{"name", JsonString(culprit.name)},
                 {"line", Integer(culprit.line)},
                 {"what", JsonString(culprit.what)},
                 {"why", JsonString(culprit.why)}});
}

std::string SourceToJson(const Explanation::Source& source) {
  return Object(
      {{"frames", Strings(source.frames)}, {"instructions", Integer(source.instructions)}});
}

std::string ExplanationToJson(const Explanation& explanation) {
  return Object({{"cause", JsonString(explanation.cause)},
                 {"at_fault", Array(explanation.culprits, CulpritToJson)},
                 {"sources", Array(explanation.sources, SourceToJson)},
                 {"remedies", Strings(explanation.remedies)}});
}

std::string CaseToJson(const Case& found) {
  Fields cost;
  for (const XlaMeasure measure : kXlaMeasures) {
    cost.emplace_back(MeasureName(measure), Number(found.cost[measure]));
  }
  Fields fields = {{"file", JsonString(found.file)},
                   {"line", Integer(found.location.line)},
                   {"module", JsonString(found.module)},
                   {"name", JsonString(found.name)},
                   {"kind", JsonString(found.is_chain ? "chain" : "fusion")},
                   {"verdict", JsonString(VerdictOn(found))},
                   {"severity", Number(found.cost.Severity())},
                   {"cost", Object(cost)}};
  if (!found.cost.IsHealthy()) {
    fields.emplace_back("explanation", ExplanationToJson(found.explanation));
  }
  return Object(fields);
}

std::string RecomputationToJson(const LostRecomputation& lost) {
  return Object({{"file", JsonString(lost.file)},
                 {"module", JsonString(lost.module)},
                 {"bytes", Integer(lost.bytes)},
                 {"explanation", ExplanationToJson(lost.explanation)}});
}

}  // namespace

std::string DiagnosisAsJson(const Diagnosis& diagnosis) {
  return Object({{"format_version", Integer(kDiagnosisFormatVersion)},
                 {"tool", JsonString("hlo_doctor")},
                 {"xla_version",
                  JsonString(diagnosis.version == XlaVersion::k050 ? "0.5.0" : "current")},
                 {"modules", Integer(diagnosis.modules)},
                 {"fusions", Integer(diagnosis.fusions)},
                 {"errors", Strings(diagnosis.errors)},
                 {"ranking", Array(diagnosis.ranking, CaseToJson, ",\n")},
                 {"recomputation", Array(diagnosis.recomputations, RecomputationToJson, ",\n")}}) +
         "\n";
}

}  // namespace hlokit
