#pragma once

#include "algebra/operation.h"
#include "algebra/view.h"

namespace tensir::algebra {

// The operations of a pack or an unpack, not yet named: a copy for each box of whole or of partial tiles, and
// one that fills in the padding.
std::vector<Operation> tiling_copies(const ir::Tiling& tiling, ir::ScalarType type, const View& plain,
                                     const View& tiled, bool packs, std::optional<ir::Number> pad);

}  // namespace tensir::algebra
