// Checking a step against the loops, and applying it.
#pragma once

#include "lower/steps/scheduled_loops.h"
#include "lower/steps/step.h"

namespace tensir::lower {

// Nothing if the step is legal.
std::optional<std::string> why_illegal(const ScheduledLoops& loops, const Step& step);
// The step must be legal.
void apply_step(ScheduledLoops& loops, const Step& step);

}  // namespace tensir::lower
