#ifndef HLOKIT_HLO_IR_NAME_TABLE_H_
#define HLOKIT_HLO_IR_NAME_TABLE_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"

namespace hlokit {

// Hands out names that HLO text can spell, each once. Cost: amortized O(1) a name.
class NameTable {
 public:
  void Reserve(std::string_view name);
  // `suggestion` if it is free, or else its stem with a number: `add.3` may give `add.7`.
  std::string Unique(std::string_view suggestion);

 private:
  struct Entry {
    bool taken = false;
    int64_t last_suffix = 0;  // Of the names that have this one as their stem.
  };
  // Returns whether `name` was free.
  bool Take(std::string_view name);

  absl::flat_hash_map<std::string, Entry> entries_;
};

}  // namespace hlokit

#endif  // HLOKIT_HLO_IR_NAME_TABLE_H_
