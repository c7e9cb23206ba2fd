// Register tiles for a sparse factor, fitted to where its entries lie.
#pragma once

#include "lower/analysis/zeros.h"
#include "plan/tiling.h"

namespace tensir::plan {

// For vectors along a dense index: the few tiles whose rows have the most columns in common, and so need the
// fewest loads.
std::vector<Tiling> row_group_tiles(const Program& program, const Nest& nest, const NestZeros& zeros,
                                    const Target& target);

// What such a nest with a large sparse factor brings into L1, found by going through its rows. Nothing for
// other nests.
std::optional<double> bytes_into_l1(const Program& program, const Nest& nest, const NestZeros& zeros,
                                    const Target& target);

}  // namespace tensir::plan
