#ifndef HLOKIT_TOOLS_DOCTOR_EXAMINE_H_
#define HLOKIT_TOOLS_DOCTOR_EXAMINE_H_

#include "tools/doctor/diagnosis.h"
#include "tools/doctor/dump_files.h"

namespace hlokit {

struct ExamineOptions {
  XlaVersion version = XlaVersion::kCurrent;
  // The least length of the ranking, if there are so many fusions.
  int top = 10;
};

// Visits some modules, and returns how many files it skipped. ForEachModuleIn is one such source.
using ModuleSource = absl::FunctionRef<int(VisitModule)>;

// Examines every module of `source`. One that cannot be read is listed in `errors`, and the rest go
// on.
//
// Cost: linear in the dump. Only one module is in memory at a time, beside the ranking.
Diagnosis Examine(ModuleSource source, const ExamineOptions& options);

}  // namespace hlokit

#endif  // HLOKIT_TOOLS_DOCTOR_EXAMINE_H_
