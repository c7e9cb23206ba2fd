// Vectors with a fibre in each lane, for the products of one item with sparse constant matrices. Vectors
// along a matrix's rows compute through its zeros; these skip each one, and can share terms.
#pragma once

#include "plan/tiling.h"

namespace tensir::plan {

// Operands that lie across those vectors get turned copies. A few fibres that are left over get a nest of
// their own, without vectors yet. False if there is no such product.
bool vectorize_across_fibres(ScheduleBuilder& builder);

// For a copy: tiles that are turned in registers by half vectors, should its source lie across its own.
std::vector<Tiling> turning_tiles(const Program& program, const Nest& nest);

}  // namespace tensir::plan
