#include "tools/doctor/blame.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"

namespace hlokit {
namespace {

constexpr size_t kFew = 5;

}  // namespace

Explanation Blame(std::span<const Instruction* const> culprits, const SourceLines& lines,
                  absl::FunctionRef<std::string(const Instruction&)> why) {
  Explanation explanation = {.culprit_count = static_cast<int>(culprits.size()),
                             .sources = SourcesOf(culprits, lines)};
  for (const Instruction* culprit : culprits.first(std::min(culprits.size(), kFew))) {
    const Shape& shape = culprit->shape();
    explanation.culprits.push_back(
        {culprit->name(), culprit->location().line,
         absl::StrCat(shape.is_tuple() ? "(...)" : shape.ToStringWithoutLayout(), " ",
                      culprit->op_name()),
         why(*culprit)});
  }
  return explanation;
}

std::vector<Explanation::Source> SourcesOf(std::span<const Instruction* const> instructions,
                                           const SourceLines& lines) {
  std::vector<Explanation::Source> sources;
  absl::flat_hash_map<std::string, size_t> places;
  for (const Instruction* instruction : instructions) {
    std::vector<std::string> frames = lines.Of(*instruction);
    if (frames.empty()) continue;
    const auto [place, is_new] = places.try_emplace(frames.front(), sources.size());
    if (is_new) sources.push_back({std::move(frames)});
    ++sources[place->second].instructions;
  }
  std::ranges::stable_sort(sources, std::greater(), &Explanation::Source::instructions);
  sources.resize(std::min(sources.size(), kFew));
  return sources;
}

}  // namespace hlokit
