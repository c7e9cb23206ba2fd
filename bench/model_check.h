// The cost model's predictions beside the times in tuning logs.
#pragma once

#include <string>

#include "bench/options.h"

namespace tensir::bench {

// A row for each candidate, a rank correlation for each log, and the costs that would fit them best.
std::string check_model(const Options& options);

}  // namespace tensir::bench
