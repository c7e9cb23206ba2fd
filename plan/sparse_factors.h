// What the planner asks about the factors whose zeros are skipped.
#pragma once

#include "lower/loops/loops.h"
#include "plan/namespace.h"

namespace tensir::plan {

// Up to this many points, a matrix can be written out in full under any tile.
constexpr double points_of_small_matrix = 4096;

bool skips_zeros(const Buffer& buffer);
bool has_zeros_along(const Program& program, const Nest& nest, AxisId axis);
bool has_large_sparse_factor(const Program& program, const Nest& nest);
// One so empty that neighbouring rows have few columns in common.
bool has_thin_factor(const Program& program, const Nest& nest);

}  // namespace tensir::plan
