#pragma once

#include "lower/steps/scheduled_loops.h"

namespace tensir::lower {

// After the last step: puts Program::around_items around the body, and adds Program::idle if lanes without an
// item could fold into what all items share.
void enclose_items(ScheduledLoops& loops);

}  // namespace tensir::lower
