// The same as text_fuzzer, for protos in both encodings.

#include "tests/fuzz/accepted_module.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  using enum hlokit::InputFormat;
  // A binary proto starts with its first field, whose tag is a newline.
  hlokit::ReadAndExercise({data, size}, size > 0 && data[0] == '\n' ? kBinaryProto : kTextProto);
  return 0;
}
