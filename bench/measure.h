// Timing a workload's kernels in turn with what they are compared with.
#pragma once

#include "bench/workload.h"

namespace tensir::bench {

// Times a prepared workload for about that long, and improves its minima and the limits. Returns this
// visit's seconds for one item, for each variant; infinite for one that has failed.
std::vector<double> visit(Workload& workload, Limits& limits, double seconds);

}  // namespace tensir::bench
