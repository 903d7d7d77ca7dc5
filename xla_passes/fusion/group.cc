#include "xla_passes/fusion/group.h"

#include <algorithm>
#include <utility>

namespace hlokit {
namespace {

void MoveInto(std::vector<Instruction*>& to, std::vector<Instruction*> from) {
  if (to.size() < from.size()) std::swap(to, from);
  to.insert(to.end(), from.begin(), from.end());
}

}  // namespace

void Group::Absorb(Group& other) {
  MoveInto(members, std::exchange(other.members, {}));
  MoveInto(owned, std::exchange(other.owned, {}));
  position = std::max(position, other.position);
  code += std::exchange(other.code, 0);
}

}  // namespace hlokit
