#include "tools/reduce/failure.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"

namespace hlokit {
namespace {

// What the edits call their own instructions, and the one word of HLO that stands alone.
constexpr std::string_view kReservedNames[] = {"arg", "outputs", "zero", "zeros", "ROOT", "ENTRY"};

constexpr std::string_view kSignsOfError[] = {"abort",     "assert", "error",
                                              "exception", "fail",   "fatal"};

bool SpeaksOfError(std::string_view line) {
  return std::ranges::any_of(kSignsOfError, [line](std::string_view sign) {
    return absl::StrContainsIgnoreCase(line, sign);
  });
}

// Empty unless it is letters, perhaps joined by `-` or `_`, inside punctuation.
std::string_view PlainWord(std::string_view token) {
  constexpr std::string_view kPunctuation = "\"'`()[]<>,.:;!?";
  token.remove_prefix(std::min(token.find_first_not_of(kPunctuation), token.size()));
  token = token.substr(0, token.find_last_not_of(kPunctuation) + 1);
  const auto is_plain = [](char c) { return absl::ascii_isalpha(c) || c == '-' || c == '_'; };
  return std::ranges::all_of(token, is_plain) ? token : "";
}

}  // namespace

Failure::Failure(const ChildResult& first, const Module& module, std::optional<std::string> match)
    : ending_(first.ending),
      code_(first.code),
      match_(std::move(match)),
      names_(std::begin(kReservedNames), std::end(kReservedNames)) {
  const bool ended_itself =
      ending_ == ChildResult::Ending::kExit || ending_ == ChildResult::Ending::kSignal;
  if (match_ || !ended_itself) return;
  for (const Computation* computation : module.computations()) {
    names_.insert(computation->name());
    for (const Instruction* instruction : computation->instructions()) {
      // If it is named after its op, the word may well be the op.
      if (instruction->name() != instruction->op_name()) names_.insert(instruction->name());
    }
  }
  const std::vector<std::string> lines = PlainWordsByLine(first);
  absl::flat_hash_set<std::string_view> seen;
  for (const std::string& line : lines) {
    if (SpeaksOfError(line) && seen.insert(line).second) message_.push_back(line);
  }
  if (message_.empty() && !lines.empty()) message_.push_back(lines.back());
}

bool Failure::IsRepeatedBy(const ChildResult& result) const {
  if (result.ending != ending_ || result.code != code_) return false;
  if (match_) {
    return absl::StrContains(result.out, *match_) || absl::StrContains(result.err, *match_);
  }
  const std::vector<std::string> lines = PlainWordsByLine(result);
  const absl::flat_hash_set<std::string_view> said(lines.begin(), lines.end());
  return std::ranges::all_of(message_, [&](std::string_view line) { return said.contains(line); });
}

std::vector<std::string> Failure::PlainWordsByLine(const ChildResult& result) const {
  const std::string output = absl::StrCat(result.out, "\n", result.err);
  std::vector<std::string> lines;
  for (const std::string_view line : absl::StrSplit(output, '\n')) {
    std::vector<std::string_view> words;
    for (const std::string_view token : absl::StrSplit(line, absl::ByAnyChar(" \t\r"))) {
      const std::string_view word = PlainWord(token);
      if (!word.empty() && !names_.contains(word)) words.push_back(word);
    }
    if (!words.empty()) lines.push_back(absl::StrJoin(words, " "));
  }
  return lines;
}

}  // namespace hlokit
