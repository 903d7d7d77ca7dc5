#ifndef HLOKIT_TESTS_HLO_EVAL_RUN_H_
#define HLOKIT_TESTS_HLO_EVAL_RUN_H_

#include <memory>
#include <string>
#include <string_view>

#include "hlo/eval/interpreter.h"
#include "hlo/ir/module.h"
#include "tests/support/inputs.h"
#include "tests/support/value_of.h"

namespace hlokit::testing {

// Errors name the file `test.hlo`.
std::unique_ptr<Module> Parse(std::string_view text);

// The results of a module without parameters, separated by "; ", or else its error.
std::string Run(std::string_view text, const InterpretOptions& options = {});

}  // namespace hlokit::testing

#endif  // HLOKIT_TESTS_HLO_EVAL_RUN_H_
