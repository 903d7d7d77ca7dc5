#ifndef HLOKIT_TOOLS_REDUCE_FAILURE_H_
#define HLOKIT_TOOLS_REDUCE_FAILURE_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "hlo/ir/module.h"
#include "support/child_process.h"

namespace hlokit {

// How a program failed on the first module, so that a reduction does not drift to another fault.
//
// The same failure has the same exit code, signal or limit, and repeats the message: the lines that
// speak of an error, or else the last line. Only their plain words count, since names, numbers,
// shapes and paths change as the module shrinks. Past a limit there is no message.
class Failure {
 public:
  // If `match` is given, the output has to contain that instead of the message.
  Failure(const ChildResult& first, const Module& module, std::optional<std::string> match);

  bool IsRepeatedBy(const ChildResult& result) const;

  // The plain words of each line.
  const std::vector<std::string>& message() const { return message_; }

 private:
  // Without the lines that have none.
  std::vector<std::string> PlainWordsByLine(const ChildResult& result) const;

  ChildResult::Ending ending_;
  int code_;
  std::optional<std::string> match_;
  absl::flat_hash_set<std::string> names_;
  std::vector<std::string> message_;
};

}  // namespace hlokit

#endif  // HLOKIT_TOOLS_REDUCE_FAILURE_H_
