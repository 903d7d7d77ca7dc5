#ifndef HLOKIT_TOOLS_DOCTOR_EXAMINE_H_
#define HLOKIT_TOOLS_DOCTOR_EXAMINE_H_

#include <span>
#include <string>

#include "tools/doctor/diagnosis.h"

namespace hlokit {

struct ExamineOptions {
  XlaVersion version = XlaVersion::kCurrent;
  // The least length of the ranking, if there are so many fusions.
  int top = 10;
};

// Examines every module in the files, folders and archives at `paths`. One that cannot be read is
// listed in `errors`, and the rest go on.
//
// Cost: linear in the dump. Only one module is in memory at a time, beside the ranking.
Diagnosis Examine(std::span<const std::string> paths, const ExamineOptions& options);

}  // namespace hlokit

#endif  // HLOKIT_TOOLS_DOCTOR_EXAMINE_H_
