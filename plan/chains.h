// Constant matrices that act on a fibre one after the other, such as the factors of an even-odd split.
#pragma once

#include "plan/fusion.h"

namespace tensir::plan {

// Runs each chain on up to so many fibres at a time, whose values pass from one matrix to the next in
// registers. The builder gets the tiles.
Fusion plan_chains(ScheduleBuilder& builder, const Target& target, std::int64_t most_fibres);

}  // namespace tensir::plan
