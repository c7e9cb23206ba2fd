#pragma once

#include "lower/steps/scheduled_loops.h"
#include "lower/steps/step.h"

namespace tensir::lower {

// Applies the legal step, but leaves an empty band in the place of each nest that goes. So no other statement
// moves, and the time does not depend on the length of the function.
void accumulate_leaving_gaps(ScheduledLoops& loops, const step::Accumulate& step);

}  // namespace tensir::lower
