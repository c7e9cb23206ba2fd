// Zeros as the threads of a warp see them.
#pragma once

#include "lower/analysis/zeros.h"
#include "lower/device/device_loops.h"

namespace tensir::lower {

// The threads of a warp run one piece of code. So where a nest's zeros are scattered along an index that lies
// across threads, it computes all up to the last index that has a product, as a vector would.
Zeros analyze_team_zeros(DeviceLoops& loops);

// The first index of the axis at which the mask holds anywhere, and one past the last.
std::pair<std::int64_t, std::int64_t> hull_along(const Program& program, const Mask& mask, AxisId axis);

}  // namespace tensir::lower
