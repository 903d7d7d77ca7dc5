#include "tools/common/flag_set.h"

#include <algorithm>
#include <filesystem>
#include <limits>
#include <optional>
#include <system_error>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "support/files.h"

namespace hlokit {
namespace {

constexpr size_t kHelpWidth = 100;
constexpr std::string_view kHelpIndent = "     ";

bool IsFlag(std::string_view argument) { return argument.size() > 1 && argument.front() == '-'; }

std::string_view NameOf(std::string_view flag) {
  flag = absl::StripPrefix(absl::StripPrefix(flag, "-"), "-");
  return flag.substr(0, flag.find('='));
}

std::string IgnoredWarning(std::string_view flag) {
  return absl::StrCat("ignoring ", flag.substr(0, flag.find('=')), ", which hlokit does not have");
}

// At white space outside quotes, which are dropped.
std::vector<std::string> SplitWords(std::string_view text) {
  std::vector<std::string> words(1);
  char quote = 0;
  for (const char c : text) {
    if (quote == 0 && absl::ascii_isspace(c)) {
      words.emplace_back();
    } else if (quote == 0 && (c == '"' || c == '\'')) {
      quote = c;
    } else if (c == quote) {
      quote = 0;
    } else {
      words.back() += c;
    }
  }
  std::erase(words, "");
  return words;
}

void AppendWrapped(std::string& out, std::string_view text) {
  std::string line(kHelpIndent);
  for (const std::string_view word : absl::StrSplit(text, ' ')) {
    if (line.size() + 1 + word.size() > kHelpWidth) {
      absl::StrAppend(&out, std::exchange(line, kHelpIndent), "\n");
    }
    absl::StrAppend(&line, " ", word);
  }
  absl::StrAppend(&out, line, "\n");
}

}  // namespace

void FlagSet::Add(std::string_view name, std::string_view value, std::string_view help,
                  Setter setter) {
  flags_.push_back({group_, name, value, help, std::move(setter)});
}

void FlagSet::AddSwitch(std::string_view name, std::string_view help,
                        std::function<void(bool)> setter) {
  Add(name, "", help, [setter = std::move(setter)](std::string_view value) {
    bool on = false;
    if (!absl::SimpleAtob(value, &on)) return Invalid("expected true or false");
    setter(on);
    return absl::OkStatus();
  });
}

void FlagSet::AddSwitch(std::string_view name, std::string_view help, bool& target) {
  AddSwitch(name, help, [&target](bool on) { target = on; });
}

void FlagSet::AddText(std::string_view name, std::string_view value, std::string_view help,
                      std::string& target) {
  Add(name, value, help, [&target](std::string_view text) {
    target = text;
    return absl::OkStatus();
  });
}

void FlagSet::AddReport(std::string_view name, std::string_view help, std::string& path) {
  reports_.emplace_back(name, &path);
  Add(name, "FILE", help, [&path](std::string_view text) {
    if (text == "-") return Invalid("expected a file's name");
    // As after `--report *.hlo`.
    if (text.ends_with(".hlo")) return Invalid("that would replace a module");
    path = text;
    return absl::OkStatus();
  });
}

void FlagSet::AddList(std::string_view name, std::string_view help,
                      std::vector<std::string>& target) {
  Add(name, "A,B", help, [&target](std::string_view text) {
    target = absl::StrSplit(text, absl::ByAnyChar(", "), absl::SkipEmpty());
    return absl::OkStatus();
  });
}

void FlagSet::AddCount(std::string_view name, std::string_view help, int least, int& target) {
  Add(name, "N", help, [least, &target](std::string_view text) {
    if (absl::SimpleAtoi(text, &target) && target >= least) return absl::OkStatus();
    return Invalid("expected a whole number from ", least, " to ", std::numeric_limits<int>::max());
  });
}

void FlagSet::AddNumber(std::string_view name, std::string_view help, double least,
                        double& target) {
  Add(name, "X", help, [least, &target](std::string_view text) {
    if (absl::SimpleAtod(text, &target) && target >= least) return absl::OkStatus();
    return Invalid("expected a number, at least ", least);
  });
}

const FlagSet::Flag* FlagSet::Find(std::string_view name) const {
  const auto unify = [](char c) { return c == '-' ? '_' : c; };
  const auto found = std::ranges::find_if(flags_, [&](const Flag& flag) {
    return std::ranges::equal(flag.name, name, {}, unify, unify);
  });
  return found != flags_.end() ? &*found : nullptr;
}

absl::Status FlagSet::TakeFlag(std::span<const std::string>& arguments) const {
  const auto take = [&arguments]() -> std::string_view {
    return std::exchange(arguments, arguments.subspan(1)).front();
  };
  const std::string_view argument = take();
  const std::string_view name = NameOf(argument);
  std::optional<std::string_view> value;
  if (const size_t equals = argument.find('='); equals != std::string_view::npos) {
    value = argument.substr(equals + 1);
  }

  const Flag* flag = Find(name);
  if (flag == nullptr && name.starts_with("no") && !value) {
    flag = Find(name.substr(2));
    if (flag != nullptr && flag->value.empty()) return flag->set("false");
    flag = nullptr;
  }
  if (flag == nullptr) {
    return absl::NotFoundError(absl::StrCat("unknown flag ", argument, "; --help lists the flags"));
  }
  if (!value && flag->value.empty()) {
    const bool is_next = !arguments.empty() && (arguments[0] == "true" || arguments[0] == "false");
    value = is_next ? take() : "true";
  }
  if (!value && (arguments.empty() || arguments[0].starts_with("--"))) {
    return Invalid(argument, " needs a value: ", flag->value);
  }
  if (!value) value = take();
  const absl::Status status = flag->set(*value);
  if (status.ok()) return absl::OkStatus();
  return Invalid("--", name, "=", *value, ": ", status.message());
}

absl::Status FlagSet::Parse(std::span<const std::string> arguments, CommandLine& line) const {
  while (!arguments.empty()) {
    const std::string& next = arguments.front();
    if (next == "--") {
      line.files.insert(line.files.end(), arguments.begin() + 1, arguments.end());
      break;
    }
    if (!IsFlag(next)) {
      line.files.push_back(next);
      arguments = arguments.subspan(1);
    } else if (absl::Status status = TakeFlag(arguments); !status.ok()) {
      const bool is_xlas = absl::StripPrefix(NameOf(next), "no").starts_with("xla_");
      if (!is_xlas || !absl::IsNotFound(status)) return status;
      line.warnings.push_back(IgnoredWarning(next));
    }
  }
  return CheckReportsSpare(line.files);
}

absl::Status FlagSet::CheckReportsSpare(std::span<const std::string> inputs) const {
  for (const auto& [name, path] : reports_) {
    for (const std::string& input : inputs) {
      if (std::error_code ignored; std::filesystem::equivalent(*path, input, ignored)) {
        return Invalid("--", name, "=", *path, ": that would replace an input");
      }
    }
  }
  return absl::OkStatus();
}

absl::Status FlagSet::ParseXlaFlags(std::string_view text, CommandLine& line) const {
  std::vector<std::string> words = SplitWords(text);
  if (words.size() == 1 && !words.front().starts_with('-')) {
    HLOKIT_ASSIGN_OR_RETURN(const std::string contents, ReadWholeFile(words.front()));
    words = SplitWords(contents);
  }
  for (std::span<const std::string> rest = words; !rest.empty();) {
    const std::string& next = rest.front();
    const absl::Status status = TakeFlag(rest);
    if (absl::IsNotFound(status)) {
      line.warnings.push_back(absl::StrCat("XLA_FLAGS: ", IgnoredWarning(next)));
    } else if (!status.ok()) {
      return Invalid("XLA_FLAGS: ", status.message());
    }
  }
  return absl::OkStatus();
}

std::string FlagSet::Help() const {
  std::string help;
  std::string_view group;
  for (const Flag& flag : flags_) {
    if (std::exchange(group, flag.group) != flag.group) absl::StrAppend(&help, "\n", group, ":\n");
    const bool is_letter = flag.name.size() == 1;
    absl::StrAppend(&help, is_letter ? "  -" : "  --", flag.name);
    if (!flag.value.empty()) absl::StrAppend(&help, is_letter ? " " : "=", flag.value);
    help += '\n';
    AppendWrapped(help, flag.help);
  }
  return help;
}

}  // namespace hlokit
