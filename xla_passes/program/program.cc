#include "xla_passes/program/program.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "support/byte_size.h"
#include "support/check.h"

namespace hlokit {

int64_t Program::CountSteps(ProgramStep::Kind kind) const {
  return std::ranges::count(steps, kind, &ProgramStep::kind);
}

int64_t Program::CutBytes() const {
  int64_t bytes = 0;
  for (const VirtualBuffer& buffer : buffers) {
    if (buffer.is_cut) bytes = AddBytes(bytes, buffer.bytes);
  }
  return bytes;
}

std::string DescribeStep(const ProgramStep& step) {
  using enum ProgramStep::Kind;
  const std::string& name = step.instruction->name();
  switch (step.kind) {
    case kStart:
      return "start";
    case kFinish:
      return "finish";
    case kLaunch:
      return step.kernel == 0 ? absl::StrCat("launch ", name)
                              : absl::StrCat("launch ", name, " kernel ", step.kernel);
    case kCopy:
      return absl::StrCat("copy for ", name);
    case kTransfer:
      return absl::StrCat("transfer ", name);
    case kZero:
      return absl::StrCat("zero ", name);
    case kLibraryCall:
      return absl::StrCat("library call ", name);
    case kPtxCall:
      return absl::StrCat("PTX call ", name);
    case kLoopBegin:
      return absl::StrCat("condition of ", name);
    case kLoopTest:
      return absl::StrCat("body of ", name);
    case kBranchBegin:
      return absl::StrCat("first branch of ", name);
    case kBranchNext:
      return absl::StrCat("next branch of ", name);
    case kLoopEnd:
    case kBranchEnd:
      return absl::StrCat("end of ", name);
  }
  FailCheck("not a kind of step");
}

}  // namespace hlokit
