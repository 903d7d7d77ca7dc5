#ifndef HLOKIT_SUPPORT_SORT_DISTINCT_H_
#define HLOKIT_SUPPORT_SORT_DISTINCT_H_

#include <algorithm>
#include <functional>

namespace hlokit {

// Sorts the items by `key`, and keeps one of each.
template <typename Items, typename Key = std::identity>
void SortDistinct(Items& items, Key key = {}) {
  std::ranges::sort(items, {}, key);
  items.erase(std::unique(items.begin(), items.end()), items.end());
}

}  // namespace hlokit

#endif  // HLOKIT_SUPPORT_SORT_DISTINCT_H_
