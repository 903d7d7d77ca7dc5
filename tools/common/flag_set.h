#ifndef HLOKIT_TOOLS_COMMON_FLAG_SET_H_
#define HLOKIT_TOOLS_COMMON_FLAG_SET_H_

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "support/status_macros.h"

namespace hlokit {

struct CommandLine {
  // The arguments that are not flags.
  std::vector<std::string> files;
  std::vector<std::string> warnings;
};

// A tool's flags. Abseil's are global, and could neither pass over XLA's hundreds of debug flags
// nor be read twice in one test.
//
// A flag is written `--name=value` or `--name value`, a switch `--name`, `--noname` or
// `--name=false`. One dash does for two, `-` and `_` in a name are alike, and `--` ends the flags.
// The texts and targets that are given here must outlive the set.
class FlagSet {
 public:
  // An error says what was expected.
  using Setter = std::function<absl::Status(std::string_view value)>;

  // Heads the flags that are added next, in Help().
  void StartGroup(std::string_view title) { group_ = title; }

  // `value` stands for the value in Help().
  void Add(std::string_view name, std::string_view value, std::string_view help, Setter setter);
  void AddSwitch(std::string_view name, std::string_view help, std::function<void(bool)> setter);
  void AddSwitch(std::string_view name, std::string_view help, bool& target);
  void AddText(std::string_view name, std::string_view value, std::string_view help,
               std::string& target);
  // A file that the tool writes beside its result. Parse() refuses one that would replace a module.
  void AddReport(std::string_view name, std::string_view help, std::string& path);
  // Separated by commas.
  void AddList(std::string_view name, std::string_view help, std::vector<std::string>& target);
  void AddCount(std::string_view name, std::string_view help, int least, int& target);
  void AddNumber(std::string_view name, std::string_view help, double least, double& target);
  // The words match in any case.
  template <typename Target>
  void AddChoice(std::string_view name, std::string_view value, std::string_view help,
                 Target& target, std::vector<std::pair<std::string_view, Target>> choices) {
    Add(name, value, help, [value, &target, choices = std::move(choices)](std::string_view word) {
      for (const auto& [choice, meaning] : choices) {
        if (!absl::EqualsIgnoreCase(word, choice)) continue;
        target = meaning;
        return absl::OkStatus();
      }
      return Invalid("expected ", value);
    });
  }

  // Sets the targets. An unknown flag is InvalidArgument, or a warning if it starts with `xla_`.
  absl::Status Parse(std::span<const std::string> arguments, CommandLine& line) const;
  // The same for the value of XLA_FLAGS, which is flags or the name of a file of them. It is meant
  // for other programs too, so whatever is unknown is only a warning.
  absl::Status ParseXlaFlags(std::string_view text, CommandLine& line) const;

  // InvalidArgument if a report would replace one of `inputs`.
  absl::Status CheckReportsSpare(std::span<const std::string> inputs) const;

  // Every flag, by group, in 100 columns.
  std::string Help() const;

 private:
  struct Flag {
    std::string_view group;
    std::string_view name;
    // Empty for a switch.
    std::string_view value;
    std::string_view help;
    Setter set;
  };

  const Flag* Find(std::string_view name) const;
  // Takes the first of `arguments`, and the second if that is its value. NotFound if it is unknown.
  absl::Status TakeFlag(std::span<const std::string>& arguments) const;

  std::string_view group_;
  std::vector<Flag> flags_;
  // The names of the flags of AddReport, and their paths.
  std::vector<std::pair<std::string_view, const std::string*>> reports_;
};

}  // namespace hlokit

#endif  // HLOKIT_TOOLS_COMMON_FLAG_SET_H_
