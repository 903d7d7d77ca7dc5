#ifndef HLOKIT_TESTS_SUPPORT_RANDOM_FUSION_H_
#define HLOKIT_TESTS_SUPPORT_RANDOM_FUSION_H_

#include <cstdint>
#include <string>

namespace hlokit {

// HLO text of the body of one fusion, with `size` random steps of every kind that the planner
// takes, on random layouts. Its arrays hold integers, so any right way to compute it gives the same
// bits.
std::string RandomFusion(uint64_t seed, int size);

// The same with only the ops that move indices, and only one of them, on a parameter.
std::string RandomMove(uint64_t seed);

}  // namespace hlokit

#endif  // HLOKIT_TESTS_SUPPORT_RANDOM_FUSION_H_
