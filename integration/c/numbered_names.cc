#include "integration/c/numbered_names.h"

#include <algorithm>
#include <vector>

#include "hlo/ir/name_table.h"
#include "hlo/proto/hlo.pb.h"
#include "support/check.h"

namespace hlokit {
namespace {

std::vector<std::string*> NamesIn(pb::HloModuleProto& module) {
  std::vector<std::string*> names;
  for (pb::HloComputationProto& computation : *module.mutable_computations()) {
    names.push_back(computation.mutable_name());
    for (pb::HloInstructionProto& instruction : *computation.mutable_instructions()) {
      names.push_back(instruction.mutable_name());
    }
  }
  return names;
}

bool IsNumbered(const std::string* name) { return name->find('.') != std::string::npos; }

}  // namespace

void KeepNamesNumbered(std::string_view before, std::string& after) {
  pb::HloModuleProto module;
  HLOKIT_CHECK(module.ParseFromString(before));
  if (!std::ranges::all_of(NamesIn(module), IsNumbered)) return;
  HLOKIT_CHECK(module.ParseFromString(after));
  const std::vector<std::string*> names = NamesIn(module);
  NameTable taken;
  for (const std::string* name : names) taken.Reserve(*name);
  for (std::string* name : names) {
    if (!IsNumbered(name)) *name = taken.Unique(*name);
  }
  after = module.SerializeAsString();
}

}  // namespace hlokit
