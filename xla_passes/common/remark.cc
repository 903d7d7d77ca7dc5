#include "xla_passes/common/remark.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "support/check.h"

namespace hlokit {
namespace {

std::string_view NameOf(Remark::Kind kind) {
  switch (kind) {
    case Remark::Kind::kInline:
      return "inline";
    case Remark::Kind::kCall:
      return "call";
    case Remark::Kind::kCut:
      return "cut";
    case Remark::Kind::kRetry:
      return "retry";
    case Remark::Kind::kSchedule:
      return "schedule";
    case Remark::Kind::kDecline:
      return "declined";
    case Remark::Kind::kKeepCall:
      return "keep";
    case Remark::Kind::kKeepFusion:
      return "kept";
    case Remark::Kind::kEmit:
      return "emit";
    case Remark::Kind::kStore:
      return "store";
    case Remark::Kind::kFence:
      return "fence";
    case Remark::Kind::kStop:
      return "stop";
    case Remark::Kind::kOrder:
      return "order";
    case Remark::Kind::kRecompute:
      return "recompute";
    case Remark::Kind::kMerge:
      return "merge";
    case Remark::Kind::kReload:
      return "reload";
    case Remark::Kind::kMemory:
      return "memory";
    case Remark::Kind::kTotal:
      return "total";
    case Remark::Kind::kHoist:
      return "hoist";
    case Remark::Kind::kRepeat:
      return "repeat";
  }
  FailCheck("not a kind of remark");
}

}  // namespace

Remark Remark::Of(Kind kind, std::string_view subject, std::string_view reason, Numbers numbers) {
  return {std::string(NameOf(kind)), std::string(subject), std::string(reason), std::move(numbers),
          kind};
}

std::string Remark::ToString() const {
  const auto append = [](std::string* out, const std::pair<std::string, double>& number) {
    absl::StrAppend(out, number.first, "=", CountText(number.second));
  };
  std::string text = absl::StrCat(decision, " ", subject, ": ", reason);
  if (!numbers.empty()) absl::StrAppend(&text, " (", absl::StrJoin(numbers, ", ", append), ")");
  return text;
}

std::string CountText(double count) {
  return count < 1e15 ? absl::StrFormat("%.0f", count) : absl::StrFormat("%.3g", count);
}

}  // namespace hlokit
