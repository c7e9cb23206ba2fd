// Carries zeros forward and demand backward, entry by entry.
//
// An entry is demanded where later code reads it from memory, or the caller does. One that is zero by
// structure is not even stored unless it is demanded. A vector is read whole if any lane is needed, so all
// its lanes are demanded. An access at a run-time index stands for all that the index could pick.
#pragma once

#include "lower/analysis/zeros.h"

namespace tensir::lower {

Zeros analyze_zeros(const Program& program);

}  // namespace tensir::lower
