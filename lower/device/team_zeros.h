// Zeros as the threads of a wave see them.
#pragma once

#include "lower/analysis/touches.h"
#include "lower/device/device_loops.h"

namespace tensir::lower {

// The threads of a wave run one piece of code. So where a nest's zeros are scattered along an index that lies
// across threads, it computes all up to the last index that has a product, as a vector would. Of a matrix
// that is read from memory, only the zeros below and after its entries count.
Zeros analyze_team_zeros(const DeviceLoops& loops);

}  // namespace tensir::lower
