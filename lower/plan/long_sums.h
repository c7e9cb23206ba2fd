// Sums whose result has too few entries to fill a vector.
#pragma once

#include "lower/plan/draft.h"

namespace tensir::lower {

// Puts the loops of each such sum in the order of memory, and splits it into parts for the lanes.
void share_sums_among_lanes(Draft& draft);

}  // namespace tensir::lower
