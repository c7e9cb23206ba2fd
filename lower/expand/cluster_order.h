#pragma once

#include "lower/analysis/zeros.h"

namespace tensir::lower {

// The indices of the nest's clustered axis, in an order in which each register tile gets those that need the
// same loads. Whole vectors stay together. `zeros` is as the vectors see it.
std::vector<std::int64_t> cluster_order(const Program& program, const Nest& nest, const NestZeros& zeros);

}  // namespace tensir::lower
