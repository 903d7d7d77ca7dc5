// HLO text in any encoding: it is refused with a place, or else prints back and survives the
// passes.

#include "tests/fuzz/accepted_module.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  hlokit::ReadAndExercise({data, size}, hlokit::InputFormat::kText);
  return 0;
}
