#ifndef HLOKIT_TOOLS_GATE_SUBJECT_H_
#define HLOKIT_TOOLS_GATE_SUBJECT_H_

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "tools/gate/baseline.h"
#include "tools/gate/findings.h"
#include "tools/gate/gate_flags.h"

namespace hlokit {

// One file under measurement. Each step compiles it in children, and adds to its record. A compile
// that fails is no error: it leaves a failure, and no further step may be taken.
class Subject {
 public:
  // `record` has the file's name and checksum.
  Subject(std::string path, Record record, const GateFlags& flags)
      : path_(std::move(path)), record_(std::move(record)), flags_(flags) {}

  // The counts that are known before any code is emitted. Another compiler has none.
  absl::Status CountPlan();
  absl::Status CountCode();
  absl::Status CountUnderValgrind();
  // Each time in the record is the median of all rounds so far.
  absl::Status TimeOneRound();

  const Record& record() const { return record_; }
  // Its code is that for a file which is not known to have compiled before.
  const std::optional<Finding>& failure() const { return failure_; }

 private:
  // Takes in the figures that the probe prints. It may take as long as that many compiles.
  absl::StatusOr<ChildResult> Probe(int compiles, absl::FunctionRef<absl::Status()> probe);
  absl::StatusOr<ChildResult> RunOtherCompiler() const;
  void NoteIfFailed(const ChildResult& result, std::string_view stage);
  void AddRetired(const ChildResult& result);
  void Add(const Figure& figure);

  std::string path_;
  Record record_;
  const GateFlags& flags_;
  // Of each figure that is no count, by its stage and name.
  absl::flat_hash_map<std::pair<std::string, std::string>, std::vector<double>> samples_;
  std::optional<Finding> failure_;
};

}  // namespace hlokit

#endif  // HLOKIT_TOOLS_GATE_SUBJECT_H_
