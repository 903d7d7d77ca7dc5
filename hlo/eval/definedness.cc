#include "hlo/eval/definedness.h"

#include "hlo/eval/elementwise.h"

namespace hlokit {

bool IsDefinedOnItsTypes(const Instruction& elementwise) {
  return eval::ScalarFunctionOf(elementwise) != nullptr;
}

}  // namespace hlokit
