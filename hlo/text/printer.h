#ifndef HLOKIT_HLO_TEXT_PRINTER_H_
#define HLOKIT_HLO_TEXT_PRINTER_H_

#include <string>

#include "hlo/ir/module.h"

namespace hlokit {

// HLO text that we and XLA read back as the same module.
std::string PrintModule(const Module& module);

// One line, as in PrintModule, without ROOT.
std::string PrintInstruction(const Instruction& instruction);

}  // namespace hlokit

#endif  // HLOKIT_HLO_TEXT_PRINTER_H_
