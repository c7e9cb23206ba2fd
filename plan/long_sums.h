// Sums whose result has too few entries to fill a vector.
#pragma once

#include "plan/schedule_builder.h"

namespace tensir::plan {

// Puts the loops of each such sum in the order of memory, and splits it into parts for the lanes.
void share_sums_among_lanes(ScheduleBuilder& builder);
// The same where a factor that is read only once lies along the sum, as in a product with a transposed
// matrix, so that only the partial sums need turning. Whether there was any.
bool share_sums_along_memory(ScheduleBuilder& builder);

}  // namespace tensir::plan
