#include "xla_passes/simplify/fold_constants.h"

#include "xla_passes/common/sweep.h"
#include "xla_passes/simplify/constants.h"

namespace hlokit {

bool FoldConstants(Module& module) {
  ConstantFolder folder(module);
  return Sweep(module, [&](Instruction& instruction) {
    Instruction* element = ForwardTupleElement(instruction);
    return element != nullptr ? element : folder.Fold(instruction);
  });
}

}  // namespace hlokit
