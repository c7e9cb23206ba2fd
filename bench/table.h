#pragma once

#include <string>
#include <vector>

#include "bench/workload.h"

namespace tensir::bench {

// A row for each workload that was timed, and geometric means for each file and for all.
std::string table(const std::vector<Workload>& workloads, const Limits& limits);

}  // namespace tensir::bench
