// Sums whose result has too few entries to fill a vector.
#pragma once

#include "plan/schedule_builder.h"

namespace tensir::plan {

// Puts the loops of each such sum in the order of memory, and splits it into parts for the lanes.
void share_sums_among_lanes(ScheduleBuilder& builder);

}  // namespace tensir::plan
