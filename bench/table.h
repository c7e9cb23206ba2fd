#pragma once

#include <string>
#include <vector>

#include "bench/workload.h"

namespace tensir::bench {

// The machine and its limits, in a line.
std::string heading(const Limits& limits, int threads);

// A row for each workload that was timed, and geometric means for each file and for all. With one back end
// the columns show it in detail, and with several, side by side.
std::string table(const std::vector<Workload>& workloads, const Limits& limits);

// GFLOP/s of useful work, or GB/s if it only moves data; 0 where nothing was measured.
double rate_of(const Workload& workload, double seconds);
bool was_timed(const Workload& workload);

}  // namespace tensir::bench
