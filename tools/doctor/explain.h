#ifndef HLOKIT_TOOLS_DOCTOR_EXPLAIN_H_
#define HLOKIT_TOOLS_DOCTOR_EXPLAIN_H_

#include "tools/doctor/diagnosis.h"

namespace hlokit {

// Why a case is unhealthy by its worst measure, and what to do. The instructions at fault are those
// at which that measure grows: each needs more of it than any of its users.
//
// A remedy is first tried on the reproducer, and the model judges the outcome.
Explanation Explain(const Case& found, XlaVersion version);

}  // namespace hlokit

#endif  // HLOKIT_TOOLS_DOCTOR_EXPLAIN_H_
