#ifndef HLOKIT_TESTS_XLA_PASSES_PROGRAM_RANDOM_PROGRAM_H_
#define HLOKIT_TESTS_XLA_PASSES_PROGRAM_RANDOM_PROGRAM_H_

#include <cstdint>
#include <string>

namespace hlokit {

// HLO text that makes it hard to keep values apart: updates, views, mixed layouts, donation, and
// nested calls, loops and branches that swap, repeat and hand on their state. Every array has one
// size, so any two may end up sharing memory.
std::string RandomProgram(uint64_t seed);

}  // namespace hlokit

#endif  // HLOKIT_TESTS_XLA_PASSES_PROGRAM_RANDOM_PROGRAM_H_
