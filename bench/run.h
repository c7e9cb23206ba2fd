#pragma once

#include <string>
#include <vector>

#include "bench/options.h"

namespace tensir::bench {

// Returns the exit status. `flags` are Google Benchmark's.
int run(Options options, std::vector<std::string> flags);

}  // namespace tensir::bench
