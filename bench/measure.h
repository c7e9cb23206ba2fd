// Building a workload's kernel, and timing it in turn with what it is compared with.
#pragma once

#include "bench/workload.h"

namespace tensir::bench {

// Lowers, compiles and verifies, unless that was tried before. A failure goes to workload.error.
void prepare(Workload& workload, const Options& options);
void prepare_all(std::vector<Workload>& workloads, const Options& options);

// Times a prepared workload for about that long, and improves its minima and the limits. Returns this
// visit's seconds for one item.
double visit(Workload& workload, Limits& limits, double seconds);

}  // namespace tensir::bench
