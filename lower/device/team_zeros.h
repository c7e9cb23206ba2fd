// Zeros as the threads of a warp see them.
#pragma once

#include "lower/analysis/touches.h"
#include "lower/device/device_loops.h"

namespace tensir::lower {

// The threads of a warp run one piece of code. So where a nest's zeros are scattered along an index that lies
// across threads, it computes all up to the last index that has a product, as a vector would.
Zeros analyze_team_zeros(DeviceLoops& loops);

}  // namespace tensir::lower
