#ifndef HLOKIT_HLO_DATA_SCATTER_INDICES_H_
#define HLOKIT_HLO_DATA_SCATTER_INDICES_H_

#include <cstdint>
#include <vector>

#include "hlo/data/random_stream.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/shape.h"

namespace hlokit {

// The size of a scatter's windows along each dimension of its operands.
Dims ScatterExtents(const Instruction& scatter);

// Whether the result is defined only if no windows overlap: the scatter promises so, or it
// overwrites, so that the order of its updates would show.
bool NeedsUniqueIndices(const Instruction& scatter);

// The elements of an indices operand that keeps what `scatter` promises or needs, within each
// batch. They are in range and at most `max_index`, except where unique windows run out of room.
std::vector<int64_t> PromisedIndices(const Instruction& scatter, int64_t max_index,
                                     RandomStream& random);

}  // namespace hlokit

#endif  // HLOKIT_HLO_DATA_SCATTER_INDICES_H_
