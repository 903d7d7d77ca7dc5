#include "xla_passes/remat/ledger.h"

#include <algorithm>
#include <ranges>

namespace hlokit {
namespace {

// A trial drops at most this many instructions, so that refusals along a chain are not quadratic.
constexpr int kMaxDroppedOnTrial = 64;

}  // namespace

Ledger::Ledger(const Recomputation& recomputation)
    : recomputation_(recomputation),
      arrays_(recomputation.model.arrays.size()),
      is_computed_(recomputation.order.size(), true),
      live_bytes_(static_cast<int>(recomputation.order.size())) {
  const MemoryModel& model = recomputation.model;
  const int end = static_cast<int>(recomputation.order.size());
  for (int i = 0; i < end; ++i) {
    for (const int number : model.makes[i]) {
      const MemoryModel::Array& modelled = model.arrays[number];
      Array& array = arrays_[number];
      array = {.maker = i, .bytes = modelled.is_given ? 0 : modelled.bytes, .merged_into = number};
      for (const int reader : modelled.readers) array.readers.insert(recomputation.place[reader]);
      if (modelled.is_result) array.readers.insert(end);
      live_bytes_.Add(recomputation.place[i], EndOf(array), array.bytes);
    }
  }
}

int Ledger::Resolve(int array) {
  while (arrays_[array].merged_into != array) {
    array = arrays_[array].merged_into = arrays_[arrays_[array].merged_into].merged_into;
  }
  return array;
}

int Ledger::Survivor(int instruction) {
  const MemoryModel::ArrayList& made = recomputation_.model.makes[instruction];
  return made.empty() ? instruction : arrays_[Resolve(made.front())].maker;
}

int Ledger::EndOf(const Array& array) const {
  return array.readers.empty() ? recomputation_.place[array.maker] : *array.readers.rbegin();
}

bool Ledger::Outlives(int earlier, int instruction) const {
  return std::ranges::all_of(recomputation_.model.makes[earlier], [&](int number) {
    return arrays_[number].bytes == 0 || EndOf(arrays_[number]) > recomputation_.place[instruction];
  });
}

bool Ledger::SetReader(const Change& change) {
  Array& array = arrays_[change.array];
  const int old_end = EndOf(array);
  const bool is_news = change.reads ? array.readers.insert(change.place).second
                                    : array.readers.erase(change.place) > 0;
  const int end = EndOf(array);
  live_bytes_.Add(old_end, end, array.bytes);
  live_bytes_.Add(end, old_end, -array.bytes);
  return is_news;
}

void Ledger::Record(const Change& change) {
  if (SetReader(change)) changes_.push_back(change);
}

bool Ledger::IsNeeded(int instruction) const {
  const ValueFacts& value = recomputation_.values[instruction];
  return !value.is_pure || value.form != Form::kStored ||
         std::ranges::any_of(recomputation_.model.makes[instruction],
                             [this](int number) { return !arrays_[number].readers.empty(); });
}

void Ledger::Drop(int most) {
  while (!unneeded_.empty() && most > 0) {
    const int instruction = unneeded_.back();
    unneeded_.pop_back();
    if (!is_computed_[instruction]) continue;
    --most;
    is_computed_[instruction] = false;
    dropped_.push_back(instruction);
    for (const int read : recomputation_.model.reads[instruction]) {
      const int array = Resolve(read);
      Record({array, recomputation_.place[instruction], false});
      if (arrays_[array].readers.empty() && !IsNeeded(arrays_[array].maker)) {
        unneeded_.push_back(arrays_[array].maker);
      }
    }
  }
}

void Ledger::Undo() {
  for (const Change& change : std::views::reverse(changes_)) {
    SetReader({change.array, change.place, !change.reads});
  }
  for (const int instruction : dropped_) is_computed_[instruction] = true;
}

bool Ledger::TryMerge(int duplicate, int target, int64_t limit) {
  changes_.clear();
  dropped_.clear();
  unneeded_ = {duplicate};
  const MemoryModel::ArrayList& from = recomputation_.model.makes[duplicate];
  const MemoryModel::ArrayList& to = recomputation_.model.makes[target];
  for (size_t leaf = 0; leaf < from.size(); ++leaf) {
    // From the last, so that each range changes once or twice.
    const std::vector<int> places(arrays_[from[leaf]].readers.begin(),
                                  arrays_[from[leaf]].readers.end());
    for (const int place : std::views::reverse(places)) Record({to[leaf], place, true});
    for (const int place : places) Record({from[leaf], place, false});
  }
  Drop(kMaxDroppedOnTrial);
  if (peak() > limit) {
    Undo();
    return false;
  }
  Drop(std::numeric_limits<int>::max());
  for (size_t leaf = 0; leaf < from.size(); ++leaf) arrays_[from[leaf]].merged_into = to[leaf];
  return true;
}

}  // namespace hlokit
