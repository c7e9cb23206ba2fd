// The results as a web page that works offline: a chart for each file, and the table.
#pragma once

#include <string>
#include <vector>

#include "bench/workload.h"

namespace tensir::bench {

// `notes` are lines of plain text.
std::string page(const std::vector<Workload>& workloads, const Limits& limits,
                 const std::vector<std::string>& notes);

}  // namespace tensir::bench
