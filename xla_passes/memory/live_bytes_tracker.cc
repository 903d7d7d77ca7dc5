#include "xla_passes/memory/live_bytes_tracker.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace hlokit {
namespace {

// A trial drops at most this many instructions, so that refusals along a chain are not quadratic.
constexpr int kMaxDroppedOnTrial = 64;

}  // namespace

LiveBytesTracker::LiveBytesTracker(const MemoryModel& model, std::span<const int> position,
                                   std::vector<bool> is_removable)
    : model_(model),
      position_(position),
      is_removable_(std::move(is_removable)),
      arrays_(model.arrays.size()),
      is_computed_(position.size(), true),
      live_bytes_(static_cast<int>(position.size())) {
  const int end = static_cast<int>(position.size());
  for (int i = 0; i < end; ++i) {
    for (const int number : model.makes[i]) {
      const MemoryModel::Array& modelled = model.arrays[number];
      Array& array = arrays_[number];
      array = {.maker = i, .bytes = modelled.is_given ? 0 : modelled.bytes, .merged_into = number};
      for (const int reader : modelled.readers) array.readers.insert(position[reader]);
      if (modelled.is_result) array.readers.insert(end);
      live_bytes_.Add(position[i], EndOf(array), array.bytes);
    }
  }
}

int LiveBytesTracker::Resolve(int array) {
  while (arrays_[array].merged_into != array) {
    array = arrays_[array].merged_into = arrays_[arrays_[array].merged_into].merged_into;
  }
  return array;
}

int LiveBytesTracker::Survivor(int instruction) {
  const MemoryModel::ArrayList& made = model_.makes[instruction];
  return made.empty() ? instruction : arrays_[Resolve(made.front())].maker;
}

int LiveBytesTracker::EndOf(const Array& array) const {
  return array.readers.empty() ? position_[array.maker] : *array.readers.rbegin();
}

bool LiveBytesTracker::Outlives(int earlier, int instruction) const {
  return std::ranges::all_of(model_.makes[earlier], [&](int number) {
    return arrays_[number].bytes == 0 || EndOf(arrays_[number]) > position_[instruction];
  });
}

bool LiveBytesTracker::SetReader(const Change& change) {
  Array& array = arrays_[change.array];
  const int old_end = EndOf(array);
  const bool is_changed = change.reads ? array.readers.insert(change.position).second
                                       : array.readers.erase(change.position) > 0;
  const int end = EndOf(array);
  live_bytes_.Add(old_end, end, array.bytes);
  live_bytes_.Add(end, old_end, -array.bytes);
  return is_changed;
}

void LiveBytesTracker::Record(const Change& change) {
  if (SetReader(change)) changes_.push_back(change);
}

bool LiveBytesTracker::IsNeeded(int instruction) const {
  return !is_removable_[instruction] ||
         std::ranges::any_of(model_.makes[instruction],
                             [this](int number) { return !arrays_[number].readers.empty(); });
}

void LiveBytesTracker::Drop(int most) {
  while (!unneeded_.empty() && most > 0) {
    const int instruction = unneeded_.back();
    unneeded_.pop_back();
    if (!is_computed_[instruction]) continue;
    --most;
    is_computed_[instruction] = false;
    dropped_.push_back(instruction);
    for (const int read : model_.reads[instruction]) {
      const int array = Resolve(read);
      Record({array, position_[instruction], false});
      if (arrays_[array].readers.empty() && !IsNeeded(arrays_[array].maker)) {
        unneeded_.push_back(arrays_[array].maker);
      }
    }
  }
}

void LiveBytesTracker::Undo() {
  for (const Change& change : std::views::reverse(changes_)) {
    SetReader({change.array, change.position, !change.reads});
  }
  for (const int instruction : dropped_) is_computed_[instruction] = true;
}

bool LiveBytesTracker::TryMerge(int duplicate, int target, int64_t limit) {
  changes_.clear();
  dropped_.clear();
  unneeded_ = {duplicate};
  const MemoryModel::ArrayList& from = model_.makes[duplicate];
  const MemoryModel::ArrayList& to = model_.makes[target];
  for (size_t leaf = 0; leaf < from.size(); ++leaf) {
    // From the last, so that each range changes once or twice.
    const std::vector<int> positions(arrays_[from[leaf]].readers.begin(),
                                     arrays_[from[leaf]].readers.end());
    for (const int position : std::views::reverse(positions)) Record({to[leaf], position, true});
    for (const int position : positions) Record({from[leaf], position, false});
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
